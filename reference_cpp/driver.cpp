// Runs any one function of the experiment on any input: requests on standard input, and one line
// of JSON for each on standard output. README.md lists the requests.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <tuple>

#ifdef ORIGINAL
#include "oracle.hpp"
namespace experiment = oracle;
#else
#include "reference.hpp"
namespace experiment = reference;
#endif

namespace io {

void read(int& value) { std::cin >> value; }

// Unlike >>, strtod reads "inf".
void read(double& value) {
    std::string word;
    std::cin >> word;
    value = std::strtod(word.c_str(), nullptr);
}

template <class T>
void read(std::vector<T>& list) {
    int length;
    read(length);
    list.resize(length);
    for (T& item : list) read(item);
}

void write(bool value) { std::printf(value ? "true" : "false"); }
void write(int value) { std::printf("%d", value); }

// Seventeen digits name a double exactly.
void write(double value) { std::printf("%.16e", value); }

void write(const Spread& spread) {
    std::printf("[");
    write(spread.distance);
    std::printf(",[%d,%d]]", spread.first, spread.second);
}

template <class T>
void write(const std::vector<T>& list) {
    std::printf("[");
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (i) std::printf(",");
        write(list[i]);
    }
    std::printf("]");
}

template <class T>
void write(const std::optional<T>& value) {
    if (value) write(*value);
    else std::printf("null");
}

template <class T>
T next() {
    T value;
    read(value);
    return value;
}

// Reads the arguments that follow the points, and writes what the function makes of them.
template <class Result, class... Arguments>
void call(Result function(const Points&, Arguments...), const Points& points) {
    // Braces, because only they evaluate from left to right.
    const std::tuple<std::decay_t<Arguments>...> arguments{next<std::decay_t<Arguments>>()...};
    std::apply([&](const auto&... each) { write(function(points, each...)); }, arguments);
}

}  // namespace io

int main() {
    std::ios::sync_with_stdio(false);
    Points points;
    for (std::string name; std::cin >> name;) {
        if (name == "points") {
            io::read(points);
            continue;
        }
        if (name == "dis") io::write(experiment::dis(points.at(0), points.at(1)));
        else if (name == "getmid") io::call(experiment::getmid, points);
        else if (name == "maxdis") io::call(experiment::maxdis, points);
        else if (name == "get2") io::call(experiment::get2, points);
        else if (name == "isSum") io::call(experiment::isSum, points);
        else if (name == "pingClass") io::call(experiment::pingClass, points);
        else if (name == "add") io::call(experiment::add, points);
        else if (name == "openClass") io::call(experiment::openClass, points);
        else if (name == "deepPingClass") io::call(experiment::deepPingClass, points);
        else if (name == "getClass") io::call(experiment::getClass, points);
#ifdef ORIGINAL
        else if (name == "seconds") io::write(oracle::last_seconds);
#endif
        else {
            std::cerr << "unknown request: " << name << '\n';
            return EXIT_FAILURE;
        }
        std::printf("\n");
        std::fflush(stdout);
    }
}
