// Preloaded into any program. It keeps no state but the table, so threads and forks need no care.
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <span>

#include "steer/host_table.hpp"
#include "steer/next_modify_qp.hpp"

namespace crosstalk {
namespace {

class MappedTable {
 public:
  MappedTable() {
    const char* path = std::getenv(host_table_variable);
    const int file = path != nullptr ? ::open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0) return;
    size_ = ::lseek(file, 0, SEEK_END);
    if (size_ >= static_cast<off_t>(sizeof(SteeringTally)))
      memory_ = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ::close(file);
  }
  MappedTable(const MappedTable&) = delete;
  MappedTable& operator=(const MappedTable&) = delete;
  ~MappedTable() {
    if (is_there()) ::munmap(memory_, size_);
  }

  [[nodiscard]] bool is_there() const { return memory_ != MAP_FAILED; }
  [[nodiscard]] SteeringTally& tally() const { return *static_cast<SteeringTally*>(memory_); }
  [[nodiscard]] std::span<SteeringEntry> between(const FlowEnds& ends) const {
    const std::span all(reinterpret_cast<SteeringEntry*>(&tally() + 1),
                        (size_ - sizeof(SteeringTally)) / sizeof(SteeringEntry));
    return std::ranges::equal_range(all, ends, {}, &SteeringEntry::ends);
  }

 private:
  void* memory_ = MAP_FAILED;
  off_t size_ = 0;
};

std::uint32_t take_next(std::uint32_t& count) { return std::atomic_ref(count).fetch_add(1); }

FlowEnds ends_of(ibv_context* device, const ibv_ah_attr& path) {
  ibv_gid own{};
  ibv_query_gid(device, path.port_num, path.grh.sgid_index, &own);
  return {std::to_array(own.raw), std::to_array(path.grh.dgid.raw)};
}

/// Queue pairs between the same two ports take those ports' entries in turn.
void steer(ibv_ah_attr& path, std::span<SteeringEntry> entries) {
  const SteeringEntry& entry = entries[take_next(entries.front().turns) % entries.size()];
  path.grh.flow_label = entry.flow_label;
  if (entry.traffic_class != SteeringEntry::unchanged)
    path.grh.traffic_class = static_cast<std::uint8_t>(entry.traffic_class);
  if (entry.service_level != SteeringEntry::unchanged)
    path.sl = static_cast<std::uint8_t>(entry.service_level);
}

}  // namespace
}  // namespace crosstalk

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  using namespace crosstalk;
  const ModifyQp forward = next_modify_qp();
  if ((attr_mask & IBV_QP_AV) == 0) return forward(qp, attr, attr_mask);
  const MappedTable table;
  if (!table.is_there()) return forward(qp, attr, attr_mask);

  // In place, since a program with its own copy of the header may have a shorter `ibv_qp_attr`.
  const ibv_ah_attr given = attr->ah_attr;
  const FlowEnds ends = given.is_global != 0 ? ends_of(qp->context, given) : FlowEnds();
  const auto entries = table.between(ends);
  if (!entries.empty()) steer(attr->ah_attr, entries);
  const int error = forward(qp, attr, attr_mask);
  attr->ah_attr = given;
  if (error != 0) return error;

  SteeringTally& tally = table.tally();
  if (!entries.empty())
    take_next(tally.steered);
  else if (given.is_global == 0)
    take_next(tally.without_gids);
  else if (take_next(tally.without_entry) == 0)
    tally.first_without_entry = ends;
  return 0;
}
