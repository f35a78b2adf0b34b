#include "bench/host/verbs/open_device.hpp"

#include <infiniband/verbs.h>

#include <memory>

#include "core/blocking_call.hpp"
#include "core/error.hpp"

namespace crosstalk {

std::set<std::string> usable_devices() {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(
      ibv_get_device_list(&count), ibv_free_device_list);
  std::set<std::string> names;
  for (int i = 0; i < count; ++i) names.insert(ibv_get_device_name(devices.get()[i]));
  return names;
}

ibv_context* open_device(const RdmaPort& port) {
  const BlockingCall call(CallInto::driver, "ibv_open_device on " + port.device);
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(
      ibv_get_device_list(&count), ibv_free_device_list);
  for (int i = 0; i < count; ++i) {
    if (port.device != ibv_get_device_name(devices.get()[i])) continue;
    if (ibv_context* context = ibv_open_device(devices.get()[i])) return context;
    throw InputError("cannot open {}: {}; check your permissions with `ls -l /dev/infiniband`",
                     port.device, errno_text());
  }
  throw InputError(
      "the kernel has {}, but libibverbs does not list it; install its provider "
      "(ibverbs-providers), load ib_uverbs, and in a container pass in /dev/infiniband",
      port.device);
}

std::optional<int> active_mtu_of(const RdmaPort& port) {
  try {
    const std::unique_ptr<ibv_context, decltype(&ibv_close_device)> device(open_device(port),
                                                                           ibv_close_device);
    ibv_port_attr attributes{};
    if (ibv_query_port(device.get(), static_cast<std::uint8_t>(port.number), &attributes) != 0)
      return std::nullopt;
    return 128 << attributes.active_mtu;
  } catch (const InputError&) {
    return std::nullopt;  // whoever needs the device will say why it cannot be opened
  }
}

}  // namespace crosstalk
