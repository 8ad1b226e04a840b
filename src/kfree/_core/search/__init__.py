"""What `cluster` adds to the three stages: neighbours, waves, refinement and tidying."""
