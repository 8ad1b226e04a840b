// The unmodified listing behind the signatures of reference.hpp.
//
// ORIGINAL is the listing's path. With STOCK defined it keeps its real unordered_set: its results
// then depend on heap addresses, and serve only for timing.
#pragma once

// The listing's own headers come first, so that the two macros below cannot reach into them.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "newest_first_set.hpp"
#include "types.hpp"

#ifndef STOCK
#define unordered_set newest_first_set
#endif
#define main listing_main
#include ORIGINAL
#undef main

namespace oracle {

using PointPtr = std::shared_ptr<Point>;
using PointSet = decltype(tos);
using GroupSet = decltype(midres);

// How long the last call spent inside the listing, without our conversions.
inline double last_seconds = 0;

template <class Call>
void timed(Call call) {
    const auto start = std::chrono::steady_clock::now();
    call();
    last_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Resets the listing's globals, and converts between rows and its sets of pointers.
class Bridge {
public:
    explicit Bridge(const Points& points, double radius = 0) {
        stddis = radius;
        tos.clear();
        for (GroupSet* result : {&midres, &nextres, &finalres}) result->clear();
        for (const Point& point : points) {
            pointers.push_back(std::make_shared<Point>(point));
            tos.insert(pointers.back());
        }
        // Afterwards, so that our nodes do not spread the listing's points over more cache lines.
        for (std::size_t row = 0; row < points.size(); ++row) row_of[pointers[row]] = row;
    }

    // Inserting from the back makes a newest-first set iterate as the list reads.
    std::shared_ptr<PointSet> set(const Group& group) const {
        auto members = std::make_shared<PointSet>();
        for (auto row = group.rbegin(); row != group.rend(); ++row) members->insert(pointers[*row]);
        return members;
    }

    std::shared_ptr<GroupSet> set(const Groups& groups) const {
        auto sets = std::make_shared<GroupSet>();
        for (auto group = groups.rbegin(); group != groups.rend(); ++group) sets->insert(set(*group));
        return sets;
    }

    Group rows(const PointSet& members) const {
        Group group;
        for (const PointPtr& member : members) group.push_back(row_of.at(member));
        return group;
    }

    Groups rows(const GroupSet& sets) const {
        Groups groups;
        for (const auto& members : sets) groups.push_back(rows(*members));
        return groups;
    }

    std::vector<PointPtr> pointers;
    std::unordered_map<PointPtr, int> row_of;
};

inline double dis(const Point& p, const Point& q) {
    const Bridge bridge({p, q});
    double distance;
    timed([&] { distance = ::dis(bridge.pointers[0], bridge.pointers[1]); });
    return distance;
}

inline Point getmid(const Points& points, const Group& group) {
    const auto members = Bridge(points).set(group);
    PointPtr mean;
    timed([&] { mean = ::getmid(members); });
    return *mean;
}

inline Spread maxdis(const Points& points, const Group& group) {
    const Bridge bridge(points);
    const auto members = bridge.set(group);
    PointPtr first = bridge.pointers[group[0]], second = first;
    double distance;
    timed([&] { distance = ::maxdis(members, first, second); });
    return {distance, bridge.row_of.at(first), bridge.row_of.at(second)};
}

inline Groups get2(const Points& points, double radius) {
    const Bridge bridge(points, radius);
    const auto all = std::make_shared<PointSet>(tos);
    timed([&] { ::get2(all); });
    return bridge.rows(midres);
}

inline bool isSum(const Points& points, const Group& a, const Group& b, double radius) {
    const Bridge bridge(points, radius);
    auto first = bridge.set(a), second = bridge.set(b);
    auto inside = bridge.set(Group{}), outside = bridge.set(Group{});
    bool fits;
    timed([&] { fits = ::isSum(first, second, inside, outside); });
    return fits;
}

inline Groups pingClass(const Points& points, const Groups& groups, double radius) {
    const Bridge bridge(points, radius);
    const auto sets = bridge.set(groups);
    timed([&] { ::pingClass(sets); });
    return bridge.rows(nextres);
}

inline std::optional<Group> add(const Points& points, const Group& group, int row, double radius) {
    const Bridge bridge(points, radius);
    const auto members = bridge.set(group);
    bool added;
    timed([&] { added = ::add(members, bridge.pointers[row]); });
    return added ? std::optional(bridge.rows(*members)) : std::nullopt;
}

inline std::optional<Groups> openClass(const Points& points, const Groups& groups, int index,
                                       double radius) {
    const Bridge bridge(points, radius);
    auto sets = bridge.set(groups);
    const auto victim = *std::next(sets->begin(), index);
    bool opened;
    timed([&] { opened = ::openClass(victim, sets); });
    return opened ? std::optional(bridge.rows(*sets)) : std::nullopt;
}

inline Groups deepPingClass(const Points& points, const Groups& groups, double radius) {
    const Bridge bridge(points, radius);
    const auto sets = bridge.set(groups);
    timed([&] { ::deepPingClass(sets); });
    return bridge.rows(finalres);
}

inline Groups getClass(const Points& points, double radius) {
    const Bridge bridge(points, radius);
    timed(::getClass);
    return bridge.rows(finalres);
}

}  // namespace oracle
