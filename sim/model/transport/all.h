// The values of `transport.recovery`. The build includes every header of this folder here.
#pragma once

#include "generated/transport_headers.h"

namespace fabricsim::sim {

template <Transport... Schemes>
using TransportCatalogue = Catalogue<Schemes...>;

using Transports = TransportCatalogue<GoBackN, SelectiveRepeat>;

}  // namespace fabricsim::sim
