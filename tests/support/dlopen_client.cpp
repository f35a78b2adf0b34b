// dlopen_client ADDRESS - loads libibverbs as NCCL does. It connects a QP of rxe0 to that IPv4
// address, and prints the flow label and class that it has.
#include <arpa/inet.h>

#include <cstdio>

#include "loaded_verbs.hpp"

int main(int count, char** words) {
  if (count != 2) return 2;
  ibv_gid peer{};
  ::inet_pton(AF_INET6, (std::string("::ffff:") + words[1]).c_str(), peer.raw);
  const auto route = LoadedVerbs("rxe0").connect(peer);
  if (route) std::printf("%u %u\n", route->flow_label, route->traffic_class);
  return route ? 0 : 1;
}
