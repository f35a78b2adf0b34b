#include "bench/transports/mpi_transport.hpp"

#include <map>

#include "bench/mpi/block_type.hpp"
#include "bench/mpi/group.hpp"
#include "bench/time.hpp"

namespace crosstalk {
namespace {

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(const TransportSetup& setup)
      : setup_(setup), comm_(setup.members.comm()), indices_(setup.channels.size() * depth) {
    requests_.reserve(indices_.size());
    steps_.reserve(indices_.size());
    ended_.reserve(indices_.size());
  }

  void post(const Post& message) override {
    const Channel& channel = setup_.channels[message.channel];
    std::byte* data = setup_.buffer.data() + message.range.offset;
    auto count = static_cast<int>(message.range.size);
    MPI_Datatype type = MPI_BYTE;
    if (const Bytes size = message.range.size; size > BlockType::largest_plain) {
      const BlockType& block = large_types_.try_emplace(size, size).first->second;
      count = block.count();
      type = block.type();
    }
    steps_.push_back(message.step);
    MPI_Request* request = &requests_.emplace_back(MPI_REQUEST_NULL);
    if (channel.outgoing)
      MPI_Isend(data, count, type, channel.peer, 0, comm_, request);
    else
      MPI_Irecv(data, count, type, channel.peer, 0, comm_, request);
  }

  std::span<const StepId> progress(Duration patience) override {
    ended_.clear();
    int count = 0;
    if (requests_.empty()) {
      // An ended send may still sit in the library's queue, which moves only inside its calls.
      MPI_Iprobe(MPI_ANY_SOURCE, 0, comm_, &count, MPI_STATUS_IGNORE);
      return {};
    }
    // A test that finds nothing makes progress last, so only a second one can see what that ended.
    for (int tests = patience > Duration::zero() ? 2 : 1; tests > 0 && count == 0; --tests)
      MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(),
                   MPI_STATUSES_IGNORE);
    if (count > 0)
      collect_ended();
    else if (patience > Duration::zero())
      nap();
    return ended_;
  }

  [[nodiscard]] std::vector<Flow> flows() const override {
    std::vector<Flow> flows;
    for (const Channel& channel : setup_.channels)
      if (channel.outgoing) flows.push_back({channel.peer, channel.bytes_on(0, 1)});
    return flows;
  }

 private:
  void collect_ended() {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      if (requests_[i] == MPI_REQUEST_NULL) {
        ended_.push_back(steps_[i]);
      } else {
        requests_[kept] = requests_[i];
        steps_[kept++] = steps_[i];
      }
    }
    requests_.resize(kept);
    steps_.resize(kept);
  }

  const TransportSetup& setup_;
  MPI_Comm comm_;
  std::vector<int> indices_;
  std::vector<MPI_Request> requests_;
  std::vector<StepId> steps_;  ///< of each request
  std::vector<StepId> ended_;
  std::map<Bytes, BlockType> large_types_;
};

}  // namespace

std::unique_ptr<Transport> open_mpi_transport(const TransportSetup& setup) {
  return std::make_unique<MpiTransport>(setup);
}

}  // namespace crosstalk
