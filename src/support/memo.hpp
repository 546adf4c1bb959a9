#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace cliffless {

/// Remembers what a slow, pure function gave, for all threads. When it is full it starts anew.
template <class Value, std::size_t key_words>
class Memo {
 public:
  using Key = std::array<std::int64_t, key_words>;

  /// `make` runs without the lock, so two threads may both run it.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    lock.unlock();
    auto value = std::make_shared<const Value>(make());
    decltype(values_) forgotten;  // freed after the lock is released
    const std::scoped_lock again(mutex_);
    if (values_.size() == capacity) {
      forgotten.swap(values_);
      values_.reserve(capacity);
    }
    return values_.try_emplace(key, std::move(value)).first->second;
  }

 private:
  static constexpr std::size_t capacity = 4096;

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      std::size_t hash = 0;
      for (const std::int64_t word : key) hash = hash * 1000003 + static_cast<std::size_t>(word);
      return hash;
    }
  };

  std::mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<const Value>, Hash> values_;
};

}  // namespace cliffless
