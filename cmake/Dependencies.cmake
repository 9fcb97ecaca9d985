find_package(Threads REQUIRED)

foreach(package IN ITEMS fmt nlohmann_json CLI11)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "Headrace needs ${package}. On Debian or Ubuntu:\n"
      "  sudo apt-get install libfmt-dev nlohmann-json3-dev libcli11-dev patchelf")
  endif()
endforeach()

# A wheel always takes Arrow from pyarrow, whose libraries need nothing else from the system.
if(NOT SKBUILD)
  find_package(Parquet CONFIG QUIET)
endif()
if(Parquet_FOUND)
  if(Parquet_VERSION VERSION_LESS 25)
    message(FATAL_ERROR "Headrace needs Arrow 25 or later, but found ${Parquet_VERSION}")
  endif()
  include(cmake/ArrowRuntime.cmake)
else()
  include(cmake/ArrowFromPyarrow.cmake)
endif()
