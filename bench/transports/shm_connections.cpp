#include "bench/transports/shm_connections.hpp"

#include <fcntl.h>
#include <poll.h>

#include "bench/memory/shared_file.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr Bytes cache_line = 128;

/// What a rank tells each peer that sends to it.
struct Invitation {
  FileHandle board;
  FileHandle doorbell;
  std::size_t count = 0;  ///< the one that this peer raises
  std::string buffer;

  void serialize(auto& archive) { archive(board, doorbell, count, buffer); }
};

/// A pipe, since another process cannot open an eventfd. It is open at both ends.
Descriptor make_doorbell() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw RunError("cannot make a pipe: {}", errno_text());
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  const std::string path = fmt::format("/proc/self/fd/{}", reading.get());
  Descriptor both(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!both) throw RunError("cannot open {}: {}", path, errno_text());
  return both;
}

}  // namespace

ShmConnections::Count* ShmConnections::count_on(const Buffer& board, std::size_t index) {
  static_assert(Count::is_always_lock_free);
  return reinterpret_cast<Count*>(board.bytes().data() + index * cache_line);
}

ShmConnections::ShmConnections(const ConnectionSetup& setup)
    : setup_(setup),
      board_file_(create_memory_file((setup.channels.size() + 1) * cache_line)),
      board_(handle_of(board_file_).size, board_file_.get()),
      is_asleep_(count_on(board_, 0)),
      doorbell_(make_doorbell()),
      links_(setup.channels.size()),
      copies_(setup.arena.make_copy_queue(links_.size() * depth)),
      sends_(links_.size() * depth) {
  ended_.reserve(links_.size() * depth);
  std::map<int, Invitation> invitations;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Channel& channel = setup.channels[i];
    if (channel.outgoing) {
      invitations.try_emplace(channel.peer);
      continue;
    }
    links_[i].arrived = count_on(board_, i + 1);
    invitations[channel.peer] = {handle_of(board_file_), handle_of(doorbell_), i + 1,
                                 setup.arena.handle()};
  }
  const auto answers = setup.members.exchange(invitations);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    if (!setup.channels[i].outgoing) continue;
    const Invitation& invitation = answers.at(setup.channels[i].peer);
    Peer& peer = peers_[setup.channels[i].peer];
    peer = {Buffer(invitation.board.size, open_handle(invitation.board).get()),
            open_handle(invitation.doorbell), setup.arena.map(invitation.buffer)};
    links_[i].receiver = &peer;
    links_[i].arrived = count_on(peer.board, invitation.count);
  }
}

void ShmConnections::post(const Post& message) {
  Link& link = links_[message.channel];
  if (link.receiver == nullptr) return link.awaited.push(message.step);
  // On a GPU, even an empty copy would cost a launch.
  if (message.range.size > 0) {
    copies_->push(link.receiver->buffer + message.lands_at,
                  setup_.arena.bytes().data() + message.range.offset, message.range.size);
    ++copies_pushed_;
  }
  sends_.push({message.channel, message.step, copies_pushed_});
}

std::span<const StepId> ShmConnections::progress(Duration poll_timeout) {
  ended_.clear();
  collect();
  if (!ended_.empty() || poll_timeout == Duration::zero()) return ended_;
  while_idle([&] {
    pollfd watched{doorbell(), POLLIN, 0};
    ::poll(&watched, 1, whole_milliseconds(poll_timeout));
  });
  collect();
  return ended_;
}

void ShmConnections::collect() {
  for (const std::size_t copied = sends_.empty() ? 0 : copies_->advance();
       !sends_.empty() && sends_.front().copies <= copied;) {
    const Send message = sends_.pop();
    const Link& link = links_[message.channel];
    ++*link.arrived;
    Count& sleeps = *count_on(link.receiver->board, 0);
    // A ring that fails finds the pipe full, and the receiver awake.
    if (sleeps != 0 && sleeps.exchange(0) != 0)
      std::ignore = ::write(link.receiver->doorbell.get(), "", 1);
    ended_.push_back(message.step);
  }
  for (Link& link : links_)
    while (link.has_news()) ended_.push_back(link.awaited.pop());
}

void ShmConnections::stop_sleeping() {
  is_asleep_->store(0);
  std::array<char, 64> rings;
  std::ignore = ::read(doorbell(), rings.data(), rings.size());
}

}  // namespace crosstalk
