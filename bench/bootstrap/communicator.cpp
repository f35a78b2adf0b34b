#include "bench/bootstrap/communicator.hpp"

#include <exception>
#include <utility>

#include "bench/bootstrap/rank_status.hpp"
#include "bench/time.hpp"

namespace crosstalk {
namespace {

// The mpi transport has tag 0.
constexpr int exchange_tag = 1;
constexpr int collection_tag = 2;
constexpr int relay_tag = 3;

struct BatchNotice {
  std::int32_t bytes = 0;
  std::int32_t is_last = 0;
};

/// A long wait is for another rank's real work, and is not worth a wake-up every 50 µs.
template <class Test>
void sleep_until(Test is_done) {
  constexpr Duration longest_pause = std::chrono::milliseconds(1);
  const RankStatus::Wait wait;
  const Time begun = now();
  while (!is_done()) nap(std::min((now() - begun) / 64, longest_pause));
}

template <class Begin>
void run_asleep(Begin begin) {
  MPI_Request request = MPI_REQUEST_NULL;
  begin(&request);
  sleep_until_ended(request);
}

}  // namespace

bool has_ended(MPI_Request& request) {
  int ended = 0;
  MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
  return ended != 0;
}

void sleep_until_ended(MPI_Request& request) {
  sleep_until([&] { return has_ended(request); });
}

Communicator::Communicator(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::Communicator(Communicator&& other) noexcept
    : comm_(std::exchange(other.comm_, MPI_COMM_NULL)), rank_(other.rank_), size_(other.size_) {}

Communicator& Communicator::operator=(Communicator&& other) noexcept {
  std::swap(comm_, other.comm_);
  rank_ = other.rank_;
  size_ = other.size_;
  return *this;
}

Communicator::~Communicator() {
  // Freeing is collective, and a rank that fails does so alone.
  if (comm_ != MPI_COMM_NULL && std::uncaught_exceptions() == 0) MPI_Comm_free(&comm_);
}

Communicator Communicator::world() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  return Communicator(comm);
}

Communicator Communicator::split(int colour, int key) const {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(comm_, colour, key, &comm);
  return Communicator(comm);
}

Communicator Communicator::split_by_host() const {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &comm);
  return Communicator(comm);
}

void Communicator::barrier() const {
  run_asleep([&](MPI_Request* request) { MPI_Ibarrier(comm_, request); });
}

void Communicator::barrier(const std::function<void()>& meanwhile) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm_, &request);
  sleep_until([&] { return has_ended(request) || (meanwhile(), false); });
}

std::int64_t Communicator::max(std::int64_t value) const {
  max(std::span(&value, 1));
  return value;
}

void Communicator::max(std::span<std::int64_t> values) const {
  run_asleep([&](MPI_Request* request) {
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                   MPI_MAX, comm_, request);
  });
}

void Communicator::sum(std::span<double> values) const {
  run_asleep([&](MPI_Request* request) {
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                   MPI_SUM, comm_, request);
  });
}

std::string Communicator::broadcast_bytes(std::string bytes) const {
  auto size = static_cast<std::int64_t>(bytes.size());
  run_asleep([&](MPI_Request* request) { MPI_Ibcast(&size, 1, MPI_INT64_T, 0, comm_, request); });
  bytes.resize(size);
  run_asleep([&](MPI_Request* request) {
    MPI_Ibcast(bytes.data(), static_cast<int>(size), MPI_BYTE, 0, comm_, request);
  });
  return bytes;
}

std::string Communicator::gather_bytes(const std::string& own) const {
  std::string all;
  collect(
      std::ssize(own), [&](std::int64_t i) { return own[i]; },
      [&](const std::vector<char>& batch) { all.append(batch.data(), batch.size()); });
  return all;
}

std::map<int, std::string> Communicator::exchange_bytes(
    const std::map<int, std::string>& texts) const {
  std::vector<MPI_Request> sends;
  sends.reserve(texts.size());
  for (const auto& [peer, text] : texts)
    MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_CHAR, peer, exchange_tag, comm_,
              &sends.emplace_back());
  std::map<int, std::string> answers;
  for (const auto& [peer, text] : texts) answers[peer] = receive_bytes(peer, exchange_tag);
  for (MPI_Request& send : sends) sleep_until_ended(send);
  return answers;
}

// Bruck's all-to-all: a text moves on by each power of two in the distance that it has left.
std::map<int, std::string> Communicator::relay_bytes(
    const std::map<int, std::string>& texts) const {
  using Letters = std::map<std::pair<int, int>, std::string>;  // by sender and receiver
  Letters held;
  for (const auto& [peer, text] : texts) held[{rank_, peer}] = text;
  for (int step = 1; step < size_; step *= 2) {
    Letters leaving;
    for (auto letter = held.begin(); letter != held.end();)
      if (((letter->first.second - rank_ + size_) % size_ & step) != 0)
        leaving.insert(held.extract(letter++));
      else
        ++letter;
    const std::string bytes = to_wire(leaving);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, (rank_ + step) % size_,
              relay_tag, comm_, &send);
    held.merge(from_wire<Letters>(receive_bytes((rank_ - step + size_) % size_, relay_tag)));
    sleep_until_ended(send);
  }
  std::map<int, std::string> answers;
  for (auto& [ends, text] : held) answers[ends.first] = std::move(text);
  return answers;
}

std::string Communicator::receive_bytes(int peer, int tag) const {
  MPI_Status status;
  sleep_until([&] {
    int found = 0;
    MPI_Iprobe(peer, tag, comm_, &found, &status);
    return found != 0;
  });
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string bytes(size, '\0');
  MPI_Recv(bytes.data(), size, MPI_CHAR, peer, tag, comm_, MPI_STATUS_IGNORE);
  return bytes;
}

// A rank's parent is its number without the lowest set bit, so each subtree is a run of ranks.
void Communicator::send_to_parent(std::span<const std::byte> batch, bool is_last) const {
  const auto send = [&](const void* data, int size) {
    run_asleep([&](MPI_Request* request) {
      MPI_Isend(data, size, MPI_BYTE, rank_ & (rank_ - 1), collection_tag, comm_, request);
    });
  };
  const BatchNotice notice{static_cast<int>(batch.size()), is_last ? 1 : 0};
  send(&notice, sizeof notice);
  if (!batch.empty()) send(batch.data(), notice.bytes);
}

void Communicator::receive_from_children(const std::function<void*(std::size_t)>& make_room) const {
  for (int step = 1; (rank_ & step) == 0 && step < size_ - rank_; step *= 2) {
    const auto receive = [&](void* data, int size) {
      run_asleep([&](MPI_Request* request) {
        MPI_Irecv(data, size, MPI_BYTE, rank_ + step, collection_tag, comm_, request);
      });
    };
    for (BatchNotice notice; notice.is_last == 0;) {
      receive(&notice, sizeof notice);
      if (notice.bytes > 0) receive(make_room(notice.bytes), notice.bytes);
    }
  }
}

}  // namespace crosstalk
