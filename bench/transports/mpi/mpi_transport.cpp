#include <dlfcn.h>
#include <link.h>

#include <map>

#include "bench/bootstrap/communicator.hpp"
#include "bench/time.hpp"
#include "bench/transports/mpi/block_type.hpp"
#include "bench/transports/mpi/library_transfer.hpp"
#include "bench/transports/transport.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

class MpiConnections final : public Connections {
 public:
  explicit MpiConnections(const ConnectionSetup& setup)
      : setup_(setup),
        comm_(setup.members.comm()),
        buffer_(setup.arena.exposed().data()),
        indices_(setup.channels.size() * depth) {
    requests_.reserve(indices_.size());
    steps_.reserve(indices_.size());
    ended_.reserve(indices_.size());
  }

  void post(const Post& message) override {
    const Channel& channel = setup_.channels[message.channel];
    std::byte* data = buffer_ + message.range.offset;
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

  std::span<const StepId> progress(Duration poll_timeout) override {
    ended_.clear();
    int count = 0;
    if (requests_.empty()) {
      // An ended send may still sit in the library's queue, which moves only inside its calls.
      MPI_Iprobe(MPI_ANY_SOURCE, 0, comm_, &count, MPI_STATUS_IGNORE);
      if (poll_timeout > Duration::zero()) nap();
      return {};
    }
    // This test looks again after it has made progress, so it hears of an arrival one call sooner.
    if (requests_.size() == 1) MPI_Test(requests_.data(), &count, MPI_STATUS_IGNORE);
    // A test that finds nothing makes progress last, so only a second one can see what that ended.
    for (int tests = poll_timeout > Duration::zero() ? 2 : 1;
         tests > 0 && count == 0 && requests_.size() > 1; --tests)
      MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(),
                   MPI_STATUSES_IGNORE);
    if (count > 0)
      collect_ended();
    else if (poll_timeout > Duration::zero())
      nap();
    return ended_;
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override { return setup_.single_flows(); }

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

  const ConnectionSetup& setup_;
  MPI_Comm comm_;
  std::byte* buffer_;
  std::vector<int> indices_;
  std::vector<MPI_Request> requests_;
  std::vector<StepId> steps_;  ///< of each request
  std::vector<StepId> ended_;
  std::map<Bytes, BlockType> large_types_;
};

/// MPI has no standard way to ask, but Open MPI and MPICH share this extension.
bool is_cuda_aware() {
  auto* const ask = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return ask != nullptr && ask() != 0;
}

/// Open MPI unloads the plug-ins that it turned down. Those built into it leave no trace.
std::vector<std::string> loaded_plugins() {
  std::vector<std::string> names;
  const auto note = [](dl_phdr_info* library, std::size_t, void* found) {
    const std::string name = std::filesystem::path(library->dlpi_name).stem().string();
    for (const char* framework : {"mca_pml_", "mca_btl_", "mca_mtl_"})
      if (name.starts_with(framework))
        static_cast<std::vector<std::string>*>(found)->push_back(name.substr(name.find('_') + 1));
    return 0;
  };
  ::dl_iterate_phdr(note, &names);
  return names;
}

class MpiTransport final : public Transport {
 public:
  void prepare(const Job& job, Arena& /*arena*/) override {
    if (job.transport.memory == Memory::cuda && !is_cuda_aware())
      throw InputError("this MPI library cannot use GPU memory; use a CUDA-aware build{}",
                       job.pattern->is_opaque() ? ", or an nccl: pattern"
                                                : R"(, another transport, or "cuda-staged")");
  }

  std::vector<std::string> introduce(const ConnectionSetup& /*setup*/) override {
    return loaded_plugins();
  }

  std::unique_ptr<Connections> open(const ConnectionSetup& setup) override {
    return std::make_unique<MpiConnections>(setup);
  }

  std::unique_ptr<Transfer> open_collective(const ConnectionSetup& setup) override {
    return std::make_unique<LibraryTransfer>(setup.job, setup.members, setup.arena.bytes());
  }
};

}  // namespace

/// Non-blocking sends and receives, and the library's own collectives, over whichever network it
/// chooses.
std::unique_ptr<Transport> make_mpi_transport(const RankContext& /*context*/) {
  return std::make_unique<MpiTransport>();
}

}  // namespace crosstalk
