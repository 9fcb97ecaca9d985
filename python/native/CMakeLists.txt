find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB native_sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOSTRIP ${native_sources})
headrace_configure_target(_native)
headrace_compile_by_folder(_native)
# nanobind builds for size, which does not suit the code that runs for each cell of a row.
set_source_files_properties(values.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/python)
target_link_libraries(_native PRIVATE headrace headrace_cli)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/_arrow)

install(TARGETS _native LIBRARY DESTINATION headrace COMPONENT python)
install(DIRECTORY ${HEADRACE_PRIVATE_ARROW}/ DESTINATION headrace/_arrow COMPONENT python)
