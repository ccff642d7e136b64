#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

namespace codegen {

// A map whose changes are undone when the region that made them ends.
template <typename Key, typename Value>
class ScopedMap {
 public:
  class Region {
   public:
    explicit Region(ScopedMap& map) : map_(map), start_(map.changes_.size()) {}
    ~Region() { map_.Undo(start_); }
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

   private:
    ScopedMap& map_;
    size_t start_;
  };

  [[nodiscard]] Region Enter() { return Region(*this); }

  const Value* Find(const Key& key) const {
    const auto found = entries_.find(key);
    return found != entries_.end() && found->second ? &*found->second : nullptr;
  }

  void Set(const Key& key, Value value) {
    std::optional<Value>& entry = entries_[key];
    changes_.emplace_back(&entry, std::exchange(entry, std::move(value)));
  }

 private:
  void Undo(size_t start) {
    for (; changes_.size() > start; changes_.pop_back()) {
      *changes_.back().first = std::move(changes_.back().second);
    }
  }

  std::unordered_map<Key, std::optional<Value>> entries_;
  std::vector<std::pair<std::optional<Value>*, std::optional<Value>>> changes_;
};

}  // namespace codegen
