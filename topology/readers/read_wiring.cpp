#include "topology/readers/read_wiring.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/input_error.h"
#include "topology/readers/assembly.h"
#include "topology/readers/formats.h"
#include "topology/readers/recognition.h"

namespace fabricsim::topology {
namespace readers {
namespace {

WiringFormat format_of(const TextFile& file) {
  if (is_ibnetdiscover(file)) return WiringFormat::ibnetdiscover;
  if (is_csv(file)) return WiringFormat::csv;
  if (is_htsim(file)) return WiringFormat::htsim;
  if (is_simai(file)) return WiringFormat::simai;
  if (is_hpcc(file)) return WiringFormat::hpcc;
  // Its reader can say what the header lacks.
  if (lower_case(file.name).ends_with(".csv")) return WiringFormat::csv;
  file.whole().refuse(
      "cannot tell the format from the content; set fabric.format to ibnetdiscover, csv, htsim, "
      "simai or hpcc");
}

Survey read_files(std::span<const TextFile> files, std::optional<WiringFormat> stated) {
  const TextFile& file = files.front();
  const WiringFormat format = stated ? *stated : format_of(file);
  if (format == WiringFormat::csv) return read_csv(files);
  if (files.size() > 1) file.whole().refuse("only cabling CSVs can be combined; give one file");
  if (format == WiringFormat::ibnetdiscover) return read_ibnetdiscover(file);
  if (format == WiringFormat::htsim) return read_htsim(file);
  return format == WiringFormat::simai ? read_simai(file) : read_hpcc(file);
}

// Keeps the cables that can carry traffic, and turns a server's so that the server comes first.
void tidy_cables(Survey& survey) {
  const auto is_server = [&](const Plug& end) { return survey.boxes[end.box].is_server(); };
  std::erase_if(survey.cables, [&](const Cable& cable) {
    const auto& [first, second] = cable.ends;
    const bool is_loop = first.box == second.box;
    if (!is_loop && !(is_server(first) && is_server(second))) return false;
    survey.notes.count(is_loop ? "cables from a device to itself, left out"
                               : "cables between two servers, left out",
                       cable.place.text());
    return true;
  });
  for (Cable& cable : survey.cables) {
    if (is_server(cable.ends[1])) std::swap(cable.ends[0], cable.ends[1]);
  }
}

// Drops switches with no cable, and sorts the rest, so that no result depends on the lines' order.
void tidy_boxes(Survey& survey) {
  std::vector<bool> is_cabled(survey.boxes.size());
  for (const Cable& cable : survey.cables) {
    for (const Plug& end : cable.ends) is_cabled[end.box] = true;
  }
  std::vector<BoxId> order;
  for (BoxId id = 0; id < survey.boxes.size(); ++id) {
    if (is_cabled[id] || survey.boxes[id].is_server()) {
      order.push_back(id);
    } else {
      survey.notes.count("switches with no cable, left out", survey.boxes[id].name);
    }
  }
  std::ranges::sort(order, naturally_before,
                    [&](BoxId id) { return std::string_view{survey.boxes[id].name}; });
  std::vector<BoxId> new_id(survey.boxes.size());
  std::vector<Box> sorted;
  for (const BoxId id : order) {
    new_id[id] = static_cast<BoxId>(sorted.size());
    sorted.push_back(std::move(survey.boxes[id]));
  }
  survey.boxes = std::move(sorted);
  for (Cable& cable : survey.cables) {
    for (Plug& end : cable.ends) end.box = new_id[end.box];
  }
}

void check_size(const Survey& survey, const Place& file) {
  const auto nic_links = std::ranges::count_if(survey.cables, [&](const Cable& cable) {
    return survey.boxes[cable.ends[0].box].is_server();
  });
  const auto switches = std::ranges::count(survey.boxes, Role::network_switch, &Box::role);
  if (nic_links == 0) {
    file.refuse(
        fmt::format("no cable joins a server to a switch (servers: {}, cabled switches: {})",
                    std::ssize(survey.boxes) - switches, switches));
  }
  check_limit(nic_links, kMaxNicLinks, "NIC links", file);
  check_limit(switches, sim::kMaxSwitches, "switches", file);
}

}  // namespace
}  // namespace readers

WiringFormat format_of_wiring(const std::filesystem::path& file) {
  return readers::format_of(load_text(file));
}

ReadWiring read_wiring(const WiringSource& source) {
  using namespace readers;
  if (source.files.empty()) throw InputError{"fabric.file: the list is empty; give a path"};
  std::vector<TextFile> files;
  std::ranges::transform(source.files, std::back_inserter(files), load_text);
  const Place file = files.front().whole();

  Survey survey = read_files(files, source.format);
  tidy_cables(survey);
  tidy_boxes(survey);
  check_size(survey, file);
  recognise_tiers(survey);
  recognise_planes(survey);
  recognise_nics(survey);
  Fabric fabric = assemble(survey, source, file);
  return {.fabric = std::move(fabric),
          .scale_up = survey.scale_up,
          .switch_latency = survey.switch_latency,
          .notes = survey.notes.lines()};
}

}  // namespace fabricsim::topology
