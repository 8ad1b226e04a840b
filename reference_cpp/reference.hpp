// The experiment, stated plainly and with no regard for speed.
//
// A group is a list of rows. Groups and lists of groups are kept newest first: whatever joins
// one goes to its front. Every sum runs in that order, which decides the last bit of a mean.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "types.hpp"

namespace reference {

// `list` after `arrivals` have joined it, one at a time.
template <class List>
List joined(List list, const List& arrivals) {
    list.insert(list.begin(), arrivals.rbegin(), arrivals.rend());
    return list;
}

inline double dis(const Point& p, const Point& q) {
    double sum = 0;
    for (std::size_t axis = 0; axis < p.size(); ++axis)
        sum += (p[axis] - q[axis]) * (p[axis] - q[axis]);
    return std::sqrt(sum);
}

inline Point getmid(const Points& points, const Group& group) {
    Point mean(points[0].size(), 0.0);
    for (int row : group)
        for (std::size_t axis = 0; axis < mean.size(); ++axis)
            mean[axis] += points[row][axis] / group.size();
    return mean;
}

// The largest distance from a member to the mean.
inline double reach(const Points& points, const Group& group) {
    const Point mean = getmid(points, group);
    double largest = 0;
    for (int row : group) largest = std::max(largest, dis(points[row], mean));
    return largest;
}

inline Spread maxdis(const Points& points, const Group& group) {
    Spread spread{reach(points, group), group[0], group[0]};
    double longest = 0;
    for (int a : group)
        for (int b : group)
            if (const double length = dis(points[a], points[b]); length > longest) {
                longest = length;
                spread.first = a;
                spread.second = b;
            }
    return spread;
}

inline void split(const Points& points, const Group& group, double stddis, Groups& leaves) {
    const auto [distance, a, b] = maxdis(points, group);
    if (distance <= stddis) return leaves.push_back(group);
    Group near, far;
    for (int row : group)
        (dis(points[row], points[a]) < dis(points[row], points[b]) ? near : far).push_back(row);
    // Identical points cannot be parted, however far their rounded mean drifts.
    if (near.empty()) return leaves.push_back(joined({}, far));
    split(points, joined({}, near), stddis, leaves);
    split(points, joined({}, far), stddis, leaves);
}

inline Groups get2(const Points& points, double stddis) {
    Group rows(points.size());
    std::iota(rows.begin(), rows.end(), 0);
    Groups leaves;
    if (!rows.empty()) split(points, joined({}, rows), stddis, leaves);
    return joined({}, leaves);
}

inline bool isSum(const Points& points, const Group& a, const Group& b, double stddis) {
    return reach(points, joined(a, b)) <= stddis;
}

inline Groups pingClass(const Points& points, Groups waiting, double stddis) {
    Groups finished;
    while (!waiting.empty()) {
        Group& group = waiting.front();
        const auto fits = [&](const Group& other) { return isSum(points, group, other, stddis); };
        const auto partner = std::find_if(waiting.begin() + 1, waiting.end(), fits);
        if (partner != waiting.end()) {
            group = joined(group, *partner);
            waiting.erase(partner);
        } else {
            finished.push_back(group);
            waiting.erase(waiting.begin());
        }
    }
    return joined({}, finished);
}

inline std::optional<Group> add(const Points& points, const Group& group, int row, double stddis) {
    Group grown = joined(group, {row});
    if (reach(points, grown) <= stddis) return grown;
    return std::nullopt;
}

inline std::optional<Groups> openClass(const Points& points, Groups groups, int index,
                                       double stddis) {
    const Group members = groups[index];
    groups.erase(groups.begin() + index);
    Groups hosts = joined({}, groups);
    for (int row : members) {
        const auto takes = [&](const Group& host) { return add(points, host, row, stddis); };
        const auto host = std::find_if(hosts.begin(), hosts.end(), takes);
        if (host == hosts.end()) return std::nullopt;
        *host = *takes(*host);
    }
    return hosts;
}

inline Groups deepPingClass(const Points& points, Groups groups, double stddis) {
    for (std::size_t index = 0; index < groups.size();) {
        if (const auto fewer = openClass(points, groups, index, stddis)) {
            groups = *fewer;
            index = 0;
        } else {
            ++index;
        }
    }
    return groups;
}

inline Groups getClass(const Points& points, double stddis) {
    return deepPingClass(points, pingClass(points, get2(points, stddis), stddis), stddis);
}

}  // namespace reference
