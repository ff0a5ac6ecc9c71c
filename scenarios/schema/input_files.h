// Gives a scenario's input files names that say nothing of where they lay.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

struct InputFile {
  std::string name;  // A relative path: a file's own name, or that of a trace's folder and file.
  std::filesystem::path source;
};

// Calls `visit` with each value of the document that names a file, a folder or a prefix of files.
void for_each_path(Value& document, const std::function<void(Value&)>& visit);

// Replaces each path in `document`, a copy of the scenario's resolved one, with a name. Returns the
// files that the document then needs beside it.
std::vector<InputFile> name_input_files(const Scenario& scenario, Value& document);

}  // namespace fabricsim::scenarios
