cmake_minimum_required(VERSION 3.20)
project(fibi_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)

# Compiling a library's C++ files as one reads ROS's headers only once. The C files cannot be joined.
foreach(library typesupport_c typesupport_cpp typesupport_fastrtps_c typesupport_fastrtps_cpp
    typesupport_introspection_cpp)
  if(TARGET fibi_msgs__rosidl_${library})
    set_target_properties(fibi_msgs__rosidl_${library} PROPERTIES UNITY_BUILD ON)
    target_compile_options(fibi_msgs__rosidl_${library} PRIVATE -Wno-redundant-decls)
  endif()
endforeach()

function(fibi_drop_includes pattern)
  foreach(target IN LISTS ARGN)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders)
      list(FILTER folders EXCLUDE REGEX "${pattern}")
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
    endif()
  endforeach()
endfunction()

function(fibi_mend_includes)
  # ROS 2's wheels list include folders of the machine that built them, which CMake refuses.
  get_directory_property(targets IMPORTED_TARGETS)
  fibi_drop_includes("^/opt/(python|_internal)/" ${targets})
  # It also refuses to export numpy's include folder when that lies in the checkout's own .venv.
  if(TARGET fibi_msgs__rosidl_generator_py)
    fibi_drop_includes("/numpy/_?core/include$" fibi_msgs__rosidl_generator_py)
  endif()
endfunction()
cmake_language(DEFER CALL fibi_mend_includes)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
