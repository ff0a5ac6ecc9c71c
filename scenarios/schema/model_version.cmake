# Writes OUTPUT, a source file with a hash of all that a run's results depend on. So a result stored
# by one build is reused by any other of the same sources, and by no other.
file(GLOB_RECURSE sources RELATIVE ${ROOT} ${PATTERNS})
list(SORT sources)
set(hashes ${VERSION})
foreach(source IN LISTS sources)
  file(SHA256 ${ROOT}/${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash ${hashes})
string(SUBSTRING ${hash} 0 12 hash)
file(WRITE ${OUTPUT} "#include \"scenarios/schema/identity.h\"
std::string_view fabricsim::scenarios::model_version() { return \"${VERSION}+${hash}\"; }
")
