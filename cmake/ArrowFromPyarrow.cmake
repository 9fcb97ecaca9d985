# Defines Arrow::arrow_shared and Parquet::parquet_shared from the pyarrow that Python has, and
# HEADRACE_PRIVATE_ARROW, the directory of the libraries and their licences.
#
# The libraries are copied under names of our own. The loader then never takes them for pyarrow's,
# so a process can hold both, in any versions. Data crosses only by Arrow's C interface.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c [[
import importlib.metadata
pyarrow = importlib.metadata.distribution("pyarrow")
licences = (path for path in pyarrow.files if path.name in ("LICENSE.txt", "NOTICE.txt"))
print(";".join(str(pyarrow.locate_file(path)) for path in ("pyarrow", *licences)), end="")
]]
  OUTPUT_VARIABLE pyarrow_paths RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
  message(FATAL_ERROR "Headrace needs Arrow and Parquet 25 or later. Point CMAKE_PREFIX_PATH at "
    "an installation, such as conda-forge's libparquet, or install pyarrow for ${Python_EXECUTABLE}")
endif()
list(POP_FRONT pyarrow_paths pyarrow_dir)

find_program(PATCHELF patchelf)
if(NOT PATCHELF)
  message(FATAL_ERROR "Headrace needs patchelf. On Debian or Ubuntu: sudo apt-get install patchelf")
endif()

file(STRINGS ${pyarrow_dir}/include/arrow/util/config.h so_version REGEX "define ARROW_SO_VERSION")
string(REGEX MATCH "[0-9]+" so_version "${so_version}")
set(HEADRACE_PRIVATE_ARROW ${PROJECT_BINARY_DIR}/arrow-${so_version})
file(COPY ${pyarrow_paths} DESTINATION ${HEADRACE_PRIVATE_ARROW})

function(headrace_import_library name target)
  set(private_name libheadrace-${name}.so.${so_version})
  set(copy ${HEADRACE_PRIVATE_ARROW}/${private_name})
  if(NOT EXISTS ${copy})
    file(COPY_FILE ${pyarrow_dir}/lib${name}.so.${so_version} ${copy}.part)
    execute_process(COMMAND_ERROR_IS_FATAL ANY
      COMMAND ${PATCHELF} --set-soname ${private_name} ${copy}.part)
    execute_process(COMMAND_ERROR_IS_FATAL ANY
      COMMAND ${PATCHELF} --replace-needed
              libarrow.so.${so_version} libheadrace-arrow.so.${so_version} ${copy}.part)
    file(RENAME ${copy}.part ${copy})
  endif()
  add_library(${target} SHARED IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${copy}
    INTERFACE_INCLUDE_DIRECTORIES ${pyarrow_dir}/include)
endfunction()

headrace_import_library(arrow Arrow::arrow_shared)
headrace_import_library(parquet Parquet::parquet_shared)
if(EXISTS ${pyarrow_dir}/libarrow_s3.so.${so_version})
  headrace_import_library(arrow_s3 ArrowS3::arrow_s3_shared)
endif()
