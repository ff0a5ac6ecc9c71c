# What the build needs, for a machine on which you have no root: see docs/guide/install.md.
name: fabricsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - nodejs >=18.18 # Only the report's page needs it.
  - fmt
  - hdf5
  - libboost-devel
  - libprotobuf
  - nlohmann_json
  - pugixml
  - spdlog >=1.12 # Earlier builds have a copy of fmt that clashes with ours.
  - yaml-cpp
  - zlib
