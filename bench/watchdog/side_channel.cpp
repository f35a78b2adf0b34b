#include "bench/watchdog/side_channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cmath>
#include <future>
#include <numeric>
#include <random>

#include "bench/bootstrap/control_network.hpp"
#include "bench/host/machine.hpp"
#include "bench/time.hpp"
#include "bench/wire.hpp"

namespace crosstalk {
namespace {

struct Greeting {
  std::uint64_t token = 0;
  SideChannel::Request request = SideChannel::Request::state;
  std::int64_t followers = 0;  ///< the next ranks, which the one called is to ask for their states
  Duration their_timeout{0};
};

class Call {
 public:
  Call(const SocketAddress& address, Greeting greeting)
      : socket_(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
        greeting_(greeting) {
    socket_option(socket_.get(), SOL_SOCKET, SO_LINGER, linger{1, 0});
    if (!socket_ ||
        (::connect(socket_.get(), address.get(), address.size()) != 0 && errno != EINPROGRESS))
      fail();
  }

  [[nodiscard]] pollfd watch() const {
    return {socket_.get(), static_cast<short>(has_spoken_ ? POLLIN : POLLOUT), 0};
  }
  [[nodiscard]] bool is_over() const { return !socket_; }

  void advance() {
    if (!has_spoken_) {
      if (::send(socket_.get(), &greeting_, sizeof greeting_, MSG_NOSIGNAL) < 0) return fail();
      has_spoken_ = true;
      states.front().answer = RankState::Answer::withheld;
      return;
    }
    std::array<char, 1 << 16> block{};
    const ssize_t got = ::recv(socket_.get(), block.data(), block.size(), 0);
    if (got > 0) {
      heard_.append(block.data(), got);
      return;
    }
    // A dead rank's port may have a new owner, whose words are not to be decoded.
    const std::string token = to_wire(greeting_.token);
    if (!heard_.starts_with(token)) return fail();
    auto whole = whole_from_wire<std::vector<RankState>>(heard_.substr(token.size()));
    if (!whole) return fail();
    states = std::move(*whole);
    socket_ = Descriptor();
  }

  /// The rank's own, and then its followers'.
  std::vector<RankState> states{{.answer = RankState::Answer::unreachable}};

 private:
  void fail() {
    if (has_spoken_ || errno == ECONNREFUSED) states.front().answer = RankState::Answer::refused;
    socket_ = Descriptor();
  }

  Descriptor socket_;
  Greeting greeting_;
  bool has_spoken_ = false;
  std::string heard_;
};

void finish(std::vector<Call>& calls, Time deadline) {
  while (now() < deadline && !std::ranges::all_of(calls, &Call::is_over)) {
    std::vector<pollfd> watched(calls.size());
    std::ranges::transform(calls, watched.begin(), &Call::watch);
    ::poll(watched.data(), watched.size(), std::max(whole_milliseconds(deadline - now()), 0));
    for (std::size_t i = 0; i < calls.size(); ++i)
      if (watched[i].revents != 0) calls[i].advance();
  }
}

}  // namespace

SideChannel::SideChannel(const RankContext& context, std::function<RankState(Request)> answer)
    : answer_(std::move(answer)), rank_(context.world.rank()) {
  SocketAddress own = control_address(context).value_or(SocketAddress());
  listener_ = Descriptor(::socket(own.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (listener_ && ::bind(listener_.get(), own.get(), own.size()) == 0 &&
      ::listen(listener_.get(), SOMAXCONN) == 0)
    own = SocketAddress::local_end(listener_.get());
  std::random_device device;
  token_ = std::uniform_int_distribution<std::uint64_t>()(device);
  context.world.broadcast(token_);
  addresses_ = context.world.allgather(own);
  server_ = std::jthread([this] { serve(); });
}

SideChannel::~SideChannel() { ::shutdown(listener_.get(), SHUT_RDWR); }

void SideChannel::serve() const {
  constexpr timeval call_timeout{0, 300'000};
  unbind_thread();
  std::future<void> relay;
  while (true) {
    Descriptor caller(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller && (errno == EINVAL || errno == EBADF)) return;
    if (!caller) {
      nap();
      continue;
    }
    socket_option(caller.get(), SOL_SOCKET, SO_RCVTIMEO, call_timeout);
    socket_option(caller.get(), SOL_SOCKET, SO_SNDTIMEO, call_timeout);
    Greeting greeting;
    if (::recv(caller.get(), &greeting, sizeof greeting, MSG_WAITALL) != sizeof greeting ||
        greeting.token != token_)
      continue;
    // Calls must be answered while followers are waited for. A second asker calls them itself.
    const bool is_relaying =
        relay.valid() && relay.wait_for(Duration::zero()) != std::future_status::ready;
    if (greeting.followers == 0 || is_relaying)
      reply(caller, {answer_(greeting.request)});
    else
      relay = std::async(std::launch::async, [this, greeting, asker = std::move(caller)]() mutable {
        const Descriptor closed_after = std::move(asker);
        std::vector<int> followers(
            std::clamp<std::int64_t>(greeting.followers, 0, std::ssize(addresses_) - rank_ - 1));
        std::iota(followers.begin(), followers.end(), rank_ + 1);
        std::vector<RankState> states = call(followers, Request::state, greeting.their_timeout);
        states.insert(states.begin(), answer_(Request::state));
        reply(closed_after, states);
      });
  }
}

void SideChannel::reply(const Descriptor& caller, const std::vector<RankState>& states) const {
  const std::string text = to_wire(token_) + to_wire(states);
  for (std::string_view left = text; !left.empty();) {
    const ssize_t sent = ::send(caller.get(), left.data(), left.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    left.remove_prefix(sent);
  }
}

std::vector<RankState> SideChannel::call(std::span<const int> ranks, Request request,
                                         Duration call_timeout) const {
  constexpr std::size_t most_at_once = 512;
  std::vector<RankState> states;
  for (; !ranks.empty(); ranks = ranks.subspan(std::min(ranks.size(), most_at_once))) {
    std::vector<Call> calls;
    for (const int rank : ranks.first(std::min(ranks.size(), most_at_once)))
      calls.emplace_back(addresses_[rank], Greeting{token_, request});
    finish(calls, now() + call_timeout);
    for (Call& each : calls) states.push_back(std::move(each.states.front()));
  }
  return states;
}

std::vector<std::optional<RankState>> SideChannel::call_along_tree(Duration call_timeout) const {
  const auto width = static_cast<std::size_t>(std::ceil(std::sqrt(addresses_.size())));
  std::vector<Call> calls;
  for (std::size_t first = 0; first < addresses_.size(); first += width)
    calls.emplace_back(
        addresses_[first],
        Greeting{token_, Request::state, static_cast<std::int64_t>(width) - 1, call_timeout});
  finish(calls, now() + 2 * call_timeout);
  std::vector<std::optional<RankState>> states(addresses_.size());
  for (std::size_t run = 0; run < calls.size(); ++run)
    for (std::size_t i = 0; i < calls[run].states.size(); ++i)
      states.at(run * width + i) = std::move(calls[run].states[i]);
  return states;
}

}  // namespace crosstalk
