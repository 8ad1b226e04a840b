"""What `kfree.distributed` runs: a survey of the rows, then sweeps over parts of space."""
