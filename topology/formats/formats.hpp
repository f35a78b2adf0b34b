#pragma once

#include <span>

#include "topology/fabric_parameters.hpp"
#include "topology/formats/assembly.hpp"
#include "topology/formats/lines.hpp"

// Each format has a test for a line that only its files have, and a reader. Several files of one
// format make one fabric.
namespace crosstalk {

using TextFiles = std::span<const TextFile>;

bool marks_ibnetdiscover(std::string_view line);
Assembly read_ibnetdiscover(TextFiles files, const Parameters& parameters);

bool marks_ibnetdiscover_ports(std::string_view line);
Assembly read_ibnetdiscover_ports(TextFiles files, const Parameters& parameters);

bool marks_iblinkinfo(std::string_view line);
Assembly read_iblinkinfo(TextFiles files, const Parameters& parameters);

bool marks_slurm(std::string_view line);
Assembly read_slurm(TextFiles files, const Parameters& parameters);

bool marks_slurm_yaml(std::string_view line);
Assembly read_slurm_yaml(TextFiles files, const Parameters& parameters);

bool marks_host_rows(std::string_view line);
Assembly read_host_rows(TextFiles files, const Parameters& parameters);

bool marks_subnet_list(std::string_view line);
Assembly read_subnet_list(TextFiles files, const Parameters& parameters);

bool marks_lldp_text(std::string_view line);
Assembly read_lldp_text(TextFiles files, const Parameters& parameters);

bool marks_dot(std::string_view line);
Assembly read_dot(TextFiles files, const Parameters& parameters);

bool marks_lldp(std::string_view line);
Assembly read_lldp(TextFiles files, const Parameters& parameters);

bool marks_cabling_csv(std::string_view line);
Assembly read_cabling_csv(TextFiles files, const Parameters& parameters);

bool marks_toml(std::string_view line);
Assembly read_toml(TextFiles files, const Parameters& parameters);

/// Forwarding tables have no cables, and are added to a fabric that has.
bool marks_forwarding_tables(std::string_view line);
void read_forwarding_tables(TextFiles files, Fabric& fabric);

}  // namespace crosstalk
