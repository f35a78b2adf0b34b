#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "core/descriptor.hpp"

namespace crosstalk {

/// Anyone can list a socket's name, and a uid says little across user namespaces. So a caller must
/// also know the key.
struct ServerAddress {
  std::uint64_t name = 0;  ///< 0 for no server
  std::uint64_t key = 0;
};

/// Hands chosen open files to other ranks, over an abstract Unix socket.
class DescriptorServer {
 public:
  DescriptorServer();
  DescriptorServer(const DescriptorServer&) = delete;
  DescriptorServer& operator=(const DescriptorServer&) = delete;
  ~DescriptorServer();

  [[nodiscard]] ServerAddress address() const { return address_; }
  /// For as long as that descriptor is the file with that `inode`.
  void offer(int descriptor, std::uint64_t inode);

 private:
  void serve();
  bool is_offered(int descriptor);

  ServerAddress address_;
  Descriptor listener_;
  std::mutex mutex_;
  std::map<int, std::uint64_t> offers_;
  std::jthread thread_;
};

/// None on failure, with the reason in `errno`.
Descriptor fetch_descriptor(ServerAddress server, int descriptor);

}  // namespace crosstalk
