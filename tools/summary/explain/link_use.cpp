#include "tools/summary/explain/link_use.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "tools/store/table_reader.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kWindowGrowth = 8;

// Returns the highest load over `width` consecutive bins. `rates` has the bits a second of each
// bin.
double peak_load(const std::vector<double>& bytes, const std::vector<double>& rates,
                 std::size_t width, Time bin_width) {
  double sent = 0;
  double rate = 0;
  double most = 0;
  for (std::size_t bin = 0; bin < bytes.size(); ++bin) {
    sent += bytes[bin] - (bin >= width ? bytes[bin - width] : 0);
    rate += rates[bin] - (bin >= width ? rates[bin - width] : 0);
    if (bin + 1 >= width) most = std::max(most, share_of_rate(sent, rate, bin_width));
  }
  return most;
}

LinkUse use_of_kind(const std::string& name, const std::vector<std::size_t>& members,
                    const StoredPorts& ports, const sim::Series& series, Time end) {
  LinkUse use{.links = name, .peaks = {}};
  std::vector<std::size_t> widths;
  // Windows stop at the run's length, since a longer one would show a peak below the mean.
  for (std::size_t width = 1;
       series.bin_width * static_cast<std::int64_t>(width) <= end && width <= series.bins;
       width *= kWindowGrowth) {
    widths.push_back(width);
    use.peaks.push_back(
        {.window = series.bin_width * static_cast<std::int64_t>(width), .one_link = 0});
  }
  std::vector<double> own(series.bins);
  std::vector<double> all(series.bins);
  std::vector<double> own_rates(series.bins);
  std::vector<double> all_rates(series.bins);
  const scenarios::PortRates rates{ports.ports, ports.changes};
  double rate = 0;
  for (const std::size_t port : members) {
    for (std::size_t bin = 0; bin < series.bins; ++bin) {
      const Time start = series.bin_width * static_cast<std::int64_t>(bin);
      all[bin] += own[bin] =
          static_cast<double>(series.tx_bytes[(bin * ports.ports.size()) + port]);
      all_rates[bin] += own_rates[bin] = rates.of(port, start, start + series.bin_width);
    }
    rate += rates.of(port, {}, end);
    for (std::size_t scale = 0; scale < widths.size(); ++scale) {
      std::optional<double>& peak = use.peaks[scale].one_link;
      peak = std::max(peak.value_or(0), peak_load(own, own_rates, widths[scale], series.bin_width));
    }
  }
  for (std::size_t scale = 0; scale < widths.size(); ++scale) {
    use.peaks[scale].all_links = peak_load(all, all_rates, widths[scale], series.bin_width);
  }
  use.mean = share_of_rate(std::reduce(all.begin(), all.end()), rate, end);
  return use;
}

// Takes the order and the means from /utilisation, whose means cover only the time with traffic.
// Its peak is added too, if its window is shorter than a bin.
void add_stored_figures(const hdf5::Handle& file, std::vector<LinkUse>& uses) {
  TableReader table{file, "utilisation"};
  const Texts names = table.texts("links");
  const Reals means = table.reals("mean");
  const Reals peaks = table.reals("peak");
  const Numbers windows = table.numbers("window_ps");
  std::vector<LinkUse> ordered;
  for (std::size_t row = 0; row < names.size(); ++row) {
    const auto found = std::ranges::find(uses, names[row], &LinkUse::links);
    if (found == uses.end()) continue;
    LinkUse& use = ordered.emplace_back(*found);
    use.mean = means[row];
    const Time window{windows[row]};
    if (use.peaks.empty() || window < use.peaks.front().window) {
      use.peaks.insert(use.peaks.begin(), {window, peaks[row], std::nullopt});
    }
  }
  uses = std::move(ordered);
}

}  // namespace

std::vector<LinkUse> measure_link_use(const hdf5::Handle& file, const StoredPorts& ports,
                                      Time end) {
  if (end <= Time{}) return {};
  const sim::Series series = read_series(file, ports);
  std::map<std::string, std::vector<std::size_t>> kinds;
  for (std::size_t port = 0; port < ports.ports.size(); ++port) {
    kinds[ports.link_kinds[port]].push_back(port);
  }
  std::vector<LinkUse> uses;
  for (const auto& [name, members] : kinds) {
    if (LinkUse use = use_of_kind(name, members, ports, series, end); use.mean > 0) {
      uses.push_back(std::move(use));
    }
  }
  add_stored_figures(file, uses);
  return uses;
}

}  // namespace fabricsim::tools
