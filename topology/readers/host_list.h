#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text_file.h"

namespace fabricsim::topology::readers {

// Expands one of Slurm's lists of names, such as "gpu[001-004,009],rack[1-2]n[1-8]". Throws
// InputError if it is malformed, or has more than `most` names.
std::vector<std::string> expand_host_list(std::string_view list, std::size_t most,
                                          const FileLocation& place);

}  // namespace fabricsim::topology::readers
