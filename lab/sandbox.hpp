#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace crosstalk {

/// The lab's own files. They are in memory, and only its processes can see them.
inline const std::filesystem::path lab_folder = "/run/crosstalk";

/// Runs `body` as the first process of new user, PID, mount, network, IPC and host-name namespaces,
/// and gives its exit status. When it or the caller ends, in whatever way, the kernel kills every
/// process inside and frees everything that they made.
int run_sandboxed(const std::function<int()>& body);

/// Covers the machine's `target` with a file of the lab's own.
void cover_file(const std::filesystem::path& target, const std::string& contents);

/// Gives this process a host name and a view of /sys that are its own. False where the machine
/// refuses the second: /sys/class/net then shows the machine's interfaces, which no rank can use.
bool take_identity(const std::string& host);

/// Fails with the system's reason unless `succeeded`.
void require_call(bool succeeded, std::string_view what);

}  // namespace crosstalk
