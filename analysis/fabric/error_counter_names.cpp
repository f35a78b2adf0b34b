#include "analysis/fabric/error_counter_names.hpp"

#include <array>
#include <map>
#include <string>

#include "core/text.hpp"

namespace crosstalk {
namespace {

using enum PortCounterKind;

struct CounterSpellings {
  PortCounterMeaning meaning;
  std::string_view names;
};

constexpr auto counter_spellings = std::to_array<CounterSpellings>({
    // InfiniBand, as perfquery, sysfs and their exporters spell them
    {{errors, 65535}, "symbolerrorcounter symbolerror portrcverrors portreceiveerrors"},
    {{errors, 15}, "locallinkintegrityerrors excessivebufferoverrunerrors"},
    {{flaps, 255}, "linkdownedcounter linkdowned linkerrorrecoverycounter linkerrorrecovery"},
    {{discards, 65535}, "portxmitdiscards porttransmitdiscards"},
    // mlxlink
    {{errors}, "symbolerrors effectivephysicalerrors"},
    {{flaps}, "linkdowncounter"},
    {{raw_ber}, "rawphysicalber"},
    {{corrected_ber}, "effectivephysicalber symbolber"},
    // Ethernet: SNMP, OpenConfig, SONiC, ethtool and node_exporter
    {{errors},
     "errorsin inerrors ifinerrors rxerrors rxerr rcverrors receiveerrs receiveerrors crc "
     "crcerrors crcerrorsphy crcalignerrors etherstatscrcalignerrors fcs fcserr fcserrors "
     "dot3statsfcserrors symbolerr symbolerrphy fecuncorr fecuncorrectableblocks "
     "fecnotcorrectableframes"},
    {{flaps},
     "flap flaps flapcount linkdown linkdowns linkdownevents linkdowneventsphy linkrecoveries "
     "carriertransitions carrierchanges"},
    {{discards}, "indiscards outdiscards ifindiscards ifoutdiscards rxdrp txdrp"},
    {{answers}, "switchup"},
});

}  // namespace

std::optional<PortCounterMeaning> meaning_of_port_counter(std::string_view name) {
  static const auto meanings = [] {
    std::map<std::string, PortCounterMeaning, std::less<>> all;
    for (const CounterSpellings& row : counter_spellings)
      for (const std::string_view spelling : words(row.names)) all.emplace(spelling, row.meaning);
    return all;
  }();
  std::string text = lower(name);
  for (char& letter : text)
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = ' ';
  std::vector<std::string_view> parts = words(text);
  if (!parts.empty() && parts.back() == "total") parts.pop_back();
  for (auto first = parts.begin(); first != parts.end(); ++first)
    if (const auto found = meanings.find(join({first, parts.end()}, "")); found != meanings.end())
      return found->second;
  return std::nullopt;
}

}  // namespace crosstalk
