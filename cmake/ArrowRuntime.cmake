# conda-forge builds Arrow against a newer C++ runtime than the system's compiler has, and ships that
# runtime beside it. Whatever links Arrow must find that one first.
get_target_property(_headrace_arrow_library Arrow::arrow_shared LOCATION)
get_filename_component(_headrace_arrow_directory "${_headrace_arrow_library}" DIRECTORY)
if(EXISTS "${_headrace_arrow_directory}/libstdc++.so")
  set_property(TARGET Arrow::arrow_shared APPEND PROPERTY
    INTERFACE_LINK_DIRECTORIES "${_headrace_arrow_directory}")
endif()
