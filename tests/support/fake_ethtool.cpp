// Answers the ethtool ioctl as a driver would, from the file that FAKE_ETHTOOL names: the driver's
// name, then a name and a value for each statistic. Each read adds a byte to that file plus ".log".
// With FAKE_ETHTOOL_ONCE it parses the file only once, so that a benchmark does not time that.
#include <dlfcn.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

namespace {

struct Statistics {
  std::string driver;
  std::string names;
  std::vector<std::uint64_t> values;
};

Statistics read_statistics(const std::string& path) {
  Statistics statistics;
  std::ifstream file(path);
  file >> statistics.driver;
  std::string name;
  for (std::uint64_t value = 0; file >> name >> value; statistics.values.push_back(value)) {
    name.resize(ETH_GSTRING_LEN);
    statistics.names += name;
  }
  return statistics;
}

int answer(const std::string& path, void* data) {
  thread_local Statistics now;
  switch (*static_cast<std::uint32_t*>(data)) {
    case ETHTOOL_GDRVINFO:
      if (now.values.empty() || std::getenv("FAKE_ETHTOOL_ONCE") == nullptr)
        now = read_statistics(path);
      now.driver.copy(static_cast<ethtool_drvinfo*>(data)->driver, 31);
      static_cast<ethtool_drvinfo*>(data)->n_stats = static_cast<std::uint32_t>(now.values.size());
      return 0;
    case ETHTOOL_GSTRINGS:
      now.names.copy(static_cast<char*>(data) + sizeof(ethtool_gstrings), now.names.size());
      return 0;
    case ETHTOOL_GSTATS:
      std::memcpy(static_cast<char*>(data) + sizeof(ethtool_stats), now.values.data(),
                  now.values.size() * sizeof(std::uint64_t));
      std::ofstream(path + ".log", std::ios::app) << '.';
      return 0;
    default:
      errno = EOPNOTSUPP;
      return -1;
  }
}

}  // namespace

extern "C" int ioctl(int descriptor, unsigned long request, void* argument) {
  static const auto real = reinterpret_cast<decltype(&ioctl)>(::dlsym(RTLD_NEXT, "ioctl"));
  const char* path = std::getenv("FAKE_ETHTOOL");
  if (request != SIOCETHTOOL || path == nullptr) return real(descriptor, request, argument);
  return answer(path, static_cast<ifreq*>(argument)->ifr_data);
}
