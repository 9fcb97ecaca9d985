# Parsing a command line takes no time, but optimising the parser fully takes half a minute. It must
# be optimised a little, since the linker gives its copies of inline functions to the library too.
add_library(headrace_cli_parser OBJECT
  command.cc history_verbs.cc read_verbs.cc table_verbs.cc usage_messages.cc verbs.cc
  write_verbs.cc)
target_compile_options(headrace_cli_parser PRIVATE -O1)

# The command is a library first, since the Python package runs it from its own module.
add_library(headrace_cli STATIC $<TARGET_OBJECTS:headrace_cli_parser>
  alter.cc catalog_settings.cc cell_text.cc common.cc grid.cc history.cc info.cc listing.cc
  logging.cc maintain.cc output.cc progress_bar.cc read.cc replacements.cc safe_text.cc
  signals.cc suggestion.cc write.cc)

foreach(target IN ITEMS headrace_cli_parser headrace_cli)
  headrace_configure_target(${target})
  headrace_compile_by_folder(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target}
    PUBLIC headrace
    PRIVATE Parquet::parquet_shared CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json
            ${UTF8PROC_LIBRARY})
  target_include_directories(${target} SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
endforeach()

add_executable(headrace_command main.cc)
headrace_configure_target(headrace_command)
target_link_libraries(headrace_command PRIVATE headrace_cli)
set_target_properties(headrace_command PROPERTIES OUTPUT_NAME headrace)
