#pragma once

#include <string>
#include <utility>
#include <vector>

namespace crosstalk {

/// The part that a finding is about.
struct Subject {
  enum class Kind { other, host, nic, link, path, job, arm, network_switch };

  Kind kind = Kind::other;
  std::string name;
  std::string host;  ///< the one to drain if this part is faulty; empty if it is no host's

  static Subject of_host(const std::string& name) { return {Kind::host, name, name}; }
  static Subject of_nic(std::string name, std::string host) {
    return {Kind::nic, std::move(name), std::move(host)};
  }
  /// `host` is for a NIC's cable.
  static Subject of_link(std::string name, std::string host = "") {
    return {Kind::link, std::move(name), std::move(host)};
  }
  static Subject of_switch(std::string name) { return {Kind::network_switch, std::move(name)}; }
  static Subject of_path(std::string name) { return {Kind::path, std::move(name)}; }
  static Subject of_job(std::string name) { return {Kind::job, std::move(name)}; }
  static Subject of_arm(std::string name) { return {Kind::arm, std::move(name)}; }
  /// A library, a counter, a file, or a part whose kind is not known.
  static Subject other(std::string name) { return {Kind::other, std::move(name)}; }

  auto operator<=>(const Subject&) const = default;
  void serialize(auto& archive) { archive(kind, name, host); }
};

inline std::vector<std::string> names_of(const std::vector<Subject>& subjects) {
  std::vector<std::string> names;
  names.reserve(subjects.size());
  for (const Subject& subject : subjects) names.push_back(subject.name);
  return names;
}

}  // namespace crosstalk
