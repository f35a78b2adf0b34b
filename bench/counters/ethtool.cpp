#include "bench/counters/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/blocking_call.hpp"
#include "core/descriptor.hpp"
#include "core/environment.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class Port {
 public:
  explicit Port(const std::string& interface) { interface.copy(request_.ifr_name, IFNAMSIZ - 1); }

  bool ask(void* command) {
    request_.ifr_data = static_cast<char*>(command);
    return socket_ && ::ioctl(socket_.get(), SIOCETHTOOL, &request_) == 0;
  }

  /// The `count` entries that follow a header, which `counted` says how many there are in.
  template <class Entry, class Header>
  std::optional<std::vector<Entry>> ask_list(Header& header, const std::uint32_t& counted) {
    // Older kernels write as many entries as there are now, whatever the request has room for.
    const std::size_t count = counted;
    std::vector<char> buffer(sizeof header + (2 * count + 1024) * sizeof(Entry));
    std::memcpy(buffer.data(), &header, sizeof header);
    if (!ask(buffer.data())) return std::nullopt;
    std::memcpy(&header, buffer.data(), sizeof header);
    if (counted != count) {
      errno = EAGAIN;
      return std::nullopt;
    }
    std::vector<Entry> entries(count);
    std::memcpy(entries.data(), buffer.data() + sizeof header, count * sizeof(Entry));
    return entries;
  }

 private:
  Descriptor socket_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  ifreq request_{};
};

struct Name {
  char letters[ETH_GSTRING_LEN];

  /// One that fills its field has no terminator.
  [[nodiscard]] std::string text() const { return {letters, ::strnlen(letters, sizeof letters)}; }
};

/// The lab publishes its NICs' statistics as files.
std::optional<EthtoolStatistics> read_emulated(const std::filesystem::path& file) {
  const auto text = read_system_file(file);
  if (!text) return std::nullopt;
  EthtoolStatistics statistics{std::string(emulated_driver), std::chrono::milliseconds(10)};
  for (const auto line : split(*text, '\n'))
    if (const auto parts = split(line, ':'); parts.size() == 2)
      statistics.values.emplace_back(parts[0], to_integer(parts[1]).value_or(0));
  return statistics;
}

}  // namespace

std::optional<std::int64_t> EthtoolStatistics::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(values, [&](const auto& entry) { return entry.first == name; });
  if (found == values.end()) return std::nullopt;
  return static_cast<std::int64_t>(found->second);
}

std::optional<EthtoolStatistics> read_ethtool(const std::string& interface) {
  if (const auto folder = environment_value(lab_counters_variable))
    return read_emulated(std::filesystem::path(*folder) / interface);

  const BlockingCall call(CallInto::driver, "the ethtool ioctl for the statistics of " + interface);
  Port port(interface);
  ethtool_drvinfo driver{.cmd = ETHTOOL_GDRVINFO};
  if (!port.ask(&driver)) return std::nullopt;
  if (driver.n_stats == 0) {
    errno = EOPNOTSUPP;
    return std::nullopt;
  }
  // The names are fetched every time: mlx5 lists only the priorities that have PFC on, so a change
  // of settings moves them.
  ethtool_gstrings names_header{
      .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS, .len = driver.n_stats};
  const auto names = port.ask_list<Name>(names_header, names_header.len);
  if (!names) return std::nullopt;
  ethtool_stats values_header{.cmd = ETHTOOL_GSTATS, .n_stats = driver.n_stats};
  const auto values = port.ask_list<std::uint64_t>(values_header, values_header.n_stats);
  if (!values) return std::nullopt;

  EthtoolStatistics statistics{
      .driver = {driver.driver, ::strnlen(driver.driver, sizeof driver.driver)}};
  statistics.values.reserve(names->size());
  for (std::size_t i = 0; i < names->size(); ++i)
    statistics.values.emplace_back((*names)[i].text(), (*values)[i]);
  ethtool_coalesce coalescing{.cmd = ETHTOOL_GCOALESCE};
  if (port.ask(&coalescing) && coalescing.stats_block_coalesce_usecs > 0)
    statistics.refresh = std::chrono::microseconds(coalescing.stats_block_coalesce_usecs);
  return statistics;
}

}  // namespace crosstalk
