find_package(Threads REQUIRED)

set(install_hint "On Debian or Ubuntu:\n  sudo apt-get install libfmt-dev nlohmann-json3-dev "
  "libcli11-dev libdeflate-dev libcurl4-openssl-dev patchelf")
find_package(CURL QUIET)  # For its headers. src/io/curl.h says why it is not linked.
# Debian 12's libdeflate has no CMake package.
find_library(LIBDEFLATE_LIBRARY deflate)
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
if(NOT CURL_FOUND OR NOT LIBDEFLATE_LIBRARY OR NOT LIBDEFLATE_INCLUDE_DIR)
  message(FATAL_ERROR "Headrace needs libcurl and libdeflate. " ${install_hint})
endif()

foreach(package IN ITEMS fmt nlohmann_json CLI11)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "Headrace needs ${package}. " ${install_hint})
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
  find_package(ArrowS3 CONFIG QUIET)  # Older Arrows have S3 in their main library.
  # In a prefix such as conda's, GNU libiconv's header lies beside Arrow's and hides the C library's.
  find_library(ICONV_LIBRARY iconv)
else()
  include(cmake/ArrowFromPyarrow.cmake)
endif()
