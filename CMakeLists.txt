cmake_minimum_required(VERSION 3.22)
project(headrace VERSION 0.1.0 LANGUAGES CXX)

option(HEADRACE_BUILD_TESTS "Build the C++ tests" OFF)
option(HEADRACE_WERROR "Treat compiler warnings as errors" OFF)
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
add_library(headrace STATIC ${library_sources})
add_library(Headrace::headrace ALIAS headrace)
headrace_configure_target(headrace)
headrace_compile_by_folder(headrace)
target_compile_features(headrace PUBLIC cxx_std_20)
target_include_directories(headrace
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_include_directories(headrace SYSTEM PRIVATE
  ${CURL_INCLUDE_DIR} ${OPENSSL_INCLUDE_DIR} ${LIBDEFLATE_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR}
  ${PUGIXML_INCLUDE_DIR} ${ROARING_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(headrace
  PUBLIC Arrow::arrow_shared
  PRIVATE Parquet::parquet_shared Threads::Threads ${CMAKE_DL_LIBS} absl::strings absl::time
          ${LIBDEFLATE_LIBRARY} ${PUGIXML_LIBRARY} ${ROARING_LIBRARY} ${UTF8PROC_LIBRARY}
          ${ZSTD_LIBRARY}
          $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(TARGET ArrowS3::arrow_s3_shared)
  target_link_libraries(headrace PRIVATE ArrowS3::arrow_s3_shared)
endif()
if(ICONV_LIBRARY)
  target_link_libraries(headrace PRIVATE ${ICONV_LIBRARY})
endif()
target_precompile_headers(headrace PRIVATE
  <algorithm> <functional> <map> <unordered_map>
  <arrow/array.h> <arrow/record_batch.h> <arrow/util/decimal.h> <fmt/format.h>)
set_source_files_properties(src/base/version.cc PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(cli)
include(cmake/Install.cmake)
if(SKBUILD)
  add_subdirectory(python/native)
endif()
if(HEADRACE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
