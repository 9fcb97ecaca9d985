find_package(Threads REQUIRED)

set(install_hint "On Debian or Ubuntu:\n  sudo apt-get install libfmt-dev nlohmann-json3-dev "
  "libcli11-dev libabsl-dev libprotozero-dev libutf8proc-dev libdeflate-dev libcurl4-openssl-dev "
  "libssl-dev libpugixml-dev libroaring-dev libzstd-dev patchelf")

# Debian 12 has no CMake package for these. src/base/shared_library.h says why libcurl and OpenSSL
# are not linked.
find_path(CURL_INCLUDE_DIR curl/curl.h)
find_path(OPENSSL_INCLUDE_DIR openssl/evp.h)
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp)
find_library(PUGIXML_LIBRARY pugixml)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY deflate)
find_path(ROARING_INCLUDE_DIR roaring/roaring.h)
find_library(ROARING_LIBRARY roaring)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
foreach(found IN ITEMS CURL_INCLUDE_DIR OPENSSL_INCLUDE_DIR PUGIXML_INCLUDE_DIR PUGIXML_LIBRARY
                       PROTOZERO_INCLUDE_DIR LIBDEFLATE_INCLUDE_DIR LIBDEFLATE_LIBRARY
                       ROARING_INCLUDE_DIR ROARING_LIBRARY UTF8PROC_INCLUDE_DIR UTF8PROC_LIBRARY
                       ZSTD_INCLUDE_DIR ZSTD_LIBRARY)
  if(NOT ${found})
    message(FATAL_ERROR "Headrace needs ${found}. " ${install_hint})
  endif()
endforeach()

foreach(package IN ITEMS absl fmt nlohmann_json CLI11)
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
