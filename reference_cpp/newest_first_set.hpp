// A stand-in for std::unordered_set that iterates in reverse order of insertion.
//
// It has only what the listing uses. The listing never inserts a key twice, so neither is that
// checked.
#pragma once

#include <algorithm>
#include <vector>

template <class Key>
class newest_first_set {
public:
    auto begin() const { return keys.rbegin(); }
    auto end() const { return keys.rend(); }
    auto size() const { return keys.size(); }
    bool empty() const { return keys.empty(); }
    void clear() { keys.clear(); }
    void insert(const Key& key) { keys.push_back(key); }
    void erase(Key key) { keys.erase(std::remove(keys.begin(), keys.end(), key), keys.end()); }

    template <class Iterator>
    void insert(Iterator first, Iterator last) {
        keys.insert(keys.end(), first, last);
    }

private:
    std::vector<Key> keys;  // oldest first
};
