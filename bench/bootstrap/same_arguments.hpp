#pragma once

#include <map>
#include <string>
#include <vector>

namespace crosstalk {

class Communicator;

/// The values of each argument that was given, and that all ranks must share, by its name.
using LaunchArguments = std::map<std::string, std::vector<std::string>>;

struct RankArguments {
  std::string host;
  LaunchArguments arguments;

  void serialize(auto& archive) { archive(host, arguments); }
};

/// Which arguments differ, and which ranks have which values. Empty if none does.
std::string describe_differences(const std::vector<RankArguments>& ranks);

/// Collective. Ranks that plan from different arguments would blame the fabric for what follows.
void require_same_arguments(const Communicator& world, const LaunchArguments& own);

}  // namespace crosstalk
