// The article's experiment on our reference. It prints what the original prints.
#include <iostream>

#include "reference.hpp"

int main() {
    Points points;
    for (double x : {0.4, 1.0, 2.5, 3.1, 1.5, 1.55, 2.0, 1.95}) points.push_back({x, 0.0});

    for (const Group& group : reference::getClass(points, 0.6)) {
        for (int row : group) std::cout << points[row][0] << ' ' << points[row][1] << " \n";
        std::cout << "==========\n";
    }
}
