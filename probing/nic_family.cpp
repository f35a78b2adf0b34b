#include "probing/nic_family.hpp"

#include <array>

#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr auto nic_families = std::to_array<NicFamily>({
    {.drivers = "mlx5",
     .label_sets_source_port = true,
     .counts_pauses_in_dcb = true,
     .cable_command = "mlxlink -d {} -m -c"},
    {.drivers = "bnxt_en",
     .counts_pauses_in_dcb = true,
     .ethtool_refresh = std::chrono::seconds(1)},
    // irdma sits on its Ethernet driver's PCI function.
    {.drivers = "ice irdma", .label_sets_source_port = true, .counts_pauses_in_dcb = true},
    {.drivers = "hns", .label_sets_source_port = true},
    {.drivers = "erdma", .label_sets_source_port = true},
    {.drivers = "mana", .label_sets_source_port = true},
    {.drivers = "rxe",
     .label_sets_source_port = true,
     .runs_on_cpu = true,
     .fails_ucx_dgid_check = true,
     .retries_forever_at_seven = true},
});

}  // namespace

const NicFamily& nic_family(std::string_view driver) {
  static constexpr NicFamily unknown;
  for (const NicFamily& family : nic_families)
    for (const std::string_view beginning : words(family.drivers))
      if (driver.starts_with(beginning)) return family;
  return unknown;
}

}  // namespace crosstalk
