#include "bench/transports/connections.hpp"

#include <map>

namespace crosstalk {

std::vector<Channel> channels_of(const Schedule& schedule) {
  std::map<std::pair<int, bool>, std::vector<Bytes>> sizes;
  for (const Step& step : schedule.steps)
    if (step.is_message())
      sizes[{step.peer, step.kind == Step::Kind::send}].push_back(step.range.size);
  std::vector<Channel> channels;
  channels.reserve(sizes.size());
  for (auto& [key, each] : sizes) channels.push_back({key.first, key.second, std::move(each)});
  return channels;
}

}  // namespace crosstalk
