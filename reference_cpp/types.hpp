// The values that the reference, the oracle and the driver exchange.
#pragma once

#include <optional>
#include <vector>

using Point = std::vector<double>;
using Points = std::vector<Point>;
using Group = std::vector<int>;  // rows, in iteration order
using Groups = std::vector<Group>;

// What maxdis finds. The pair is the first member twice if all members are identical.
struct Spread {
    double distance;    // the largest from a member to the mean
    int first, second;  // the rows of the farthest pair
};
