#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "plan/draft.hpp"

namespace crosstalk {

/// Whether two keys are one, or two ways to say one thing, as `size` and `link_time` are.
bool say_the_same(std::string_view key, std::string_view other);

/// The settings of one arm or one job, by key.
class Settings {
 public:
  /// Replaces the key's value, and drops any key that is another way to say the same.
  void override_with(const Setting& setting);
  /// Refuses a key that is already set, or that is another way to say one that is.
  void add(const Setting& setting);

  [[nodiscard]] const Setting* find(const std::string& key) const;

  /// The key's value through `parse`, whose errors are given the file and line.
  template <class Parse>
  auto get(const std::string& key, Parse parse) const -> std::optional<decltype(parse(key))> {
    const Setting* setting = find(key);
    if (setting == nullptr) return std::nullopt;
    return located(place_of(key), [&] { return parse(setting->value); });
  }

  /// From 1 to `most`.
  [[nodiscard]] std::optional<int> whole_number(const std::string& key, int most = 1 << 30) const;

  /// Refuses a key that only other patterns read.
  void refuse_keys_foreign_to(std::string_view pattern) const;

  /// "run.toml:7: size", for a key that is set.
  [[nodiscard]] std::string place_of(const std::string& key) const;

 private:
  std::map<std::string, Setting> by_key_;
};

struct JobSettings {
  std::string name;
  std::string origin;
  Settings own;
};

/// A scenario's settings, sorted by whom they belong to. Their values are still unchecked.
class ScenarioSettings {
 public:
  explicit ScenarioSettings(const Draft& draft);

  /// Applies a `--set`, or one value of `[compare]`.
  void override_with(const Setting& setting);

  /// "gpt.size" or "duration", however it was spelt. Refuses an unknown job or key.
  [[nodiscard]] std::string canonical_key(const Setting& setting) const;

  [[nodiscard]] const Settings& top() const { return top_; }
  [[nodiscard]] const std::vector<JobSettings>& jobs() const { return jobs_; }
  /// The settings that decide `key` for `job`: its own, or else the scenario's.
  [[nodiscard]] const Settings& deciding(const JobSettings& job, const std::string& key) const {
    return job.own.find(key) != nullptr ? job.own : top_;
  }

 private:
  void add_job(const JobDraft& draft);

  Settings top_;
  std::vector<JobSettings> jobs_;
  std::map<std::string, int> names_;  ///< the jobs', each with the last number put after it
};

}  // namespace crosstalk
