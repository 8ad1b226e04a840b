"""The search for few groups: the article's three stages, then refinement."""

from kfree._core import dissolve, merge, split
from kfree._core.candidates import Listed
from kfree._core.groups import Groups
from kfree._core.rule import Rule
from kfree._core.team import Team
from kfree._neighbours import nearest_lists


def search(rule: Rule, effort: int, team: Team) -> Groups:
    team.begin("split")
    groups = split.get2(rule, team)
    width = 12 if rule.rows.d <= 3 else 32
    team.begin("merge")
    candidates = Listed(groups, nearest_lists(groups.current_means(), width, 3 * rule.radius, team))
    merge.pingClass(groups, candidates)
    team.begin("dissolve")
    dissolve.deepPingClass(groups, candidates)
    return groups
