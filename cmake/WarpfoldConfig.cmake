# find_package(Warpfold [COMPONENTS openmp]) defines:
#   Warpfold::plugin    link it to compile a target with the plugin that matches each of the project's clangs
#   Warpfold::openmp    the component: the flags for OpenMP offload to WARPFOLD_ARCH (default: this machine's GPU);
#                       with WARPFOLD_EMULATOR=ON, programs also run through 'warpfold-check exec'
#   Warpfold::warpfold, Warpfold::check    the programs
#   Warpfold_LAUNCHER   a value for CMAKE_<LANG>_COMPILER_LAUNCHER

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(Warpfold_FOUND FALSE)
  set(Warpfold_NOT_FOUND_MESSAGE "Warpfold needs CMake 3.18 or later.")
  return()
endif()

# Ends the calling function with the package not found.
macro(_warpfold_refuse reason)
  set(Warpfold_FOUND FALSE PARENT_SCOPE)
  set(Warpfold_NOT_FOUND_MESSAGE "${${reason}}" PARENT_SCOPE)
  return()
endmacro()

function(_warpfold_import)
  # Resolved, because CMake may reach /usr/lib through the link /lib.
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(prefix "${prefix}/../../.." ABSOLUTE)

  set(options "")
  set(clang "")
  foreach(language CUDA C CXX)
    if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
      continue()
    endif()
    set(clang "${CMAKE_${language}_COMPILER}")
    string(REGEX MATCH "^[0-9]+" major "${CMAKE_${language}_COMPILER_VERSION}")
    set(plugin "${prefix}/lib/warpfold/libwarpfold-${major}.so")
    if(NOT EXISTS "${plugin}")
      set(reason "${clang} is clang ${major}, but ${plugin} is missing. Install llvm-${major}-dev and reinstall Warpfold.")
      _warpfold_refuse(reason)
    endif()
    foreach(flag -fpass-plugin -fplugin)
      list(APPEND options "$<$<COMPILE_LANGUAGE:${language}>:${flag}=${plugin}>")
    endforeach()
  endforeach()
  if(NOT clang)
    set(reason "Warpfold is a plugin for clang. Configure a new build folder with -DCMAKE_CXX_COMPILER=clang++-19.")
    _warpfold_refuse(reason)
  endif()

  foreach(component IN LISTS Warpfold_FIND_COMPONENTS)
    if(component STREQUAL "openmp")
      _warpfold_import_openmp("${prefix}/bin/warpfold" "${clang}")
    else()
      set(reason "Warpfold has no component '${component}'. Its only component is 'openmp'.")
    endif()
    if(TARGET Warpfold::${component})
      set(Warpfold_${component}_FOUND TRUE PARENT_SCOPE)
    elseif(Warpfold_FIND_REQUIRED_${component})
      _warpfold_refuse(reason)
    endif()
  endforeach()

  set(Warpfold_LAUNCHER "${prefix}/bin/warpfold" run -- PARENT_SCOPE)
  if(NOT TARGET Warpfold::plugin)
    add_library(Warpfold::plugin INTERFACE IMPORTED)
    set_property(TARGET Warpfold::plugin PROPERTY INTERFACE_COMPILE_OPTIONS "${options}")
    add_executable(Warpfold::warpfold IMPORTED)
    set_property(TARGET Warpfold::warpfold PROPERTY IMPORTED_LOCATION "${prefix}/bin/warpfold")
    add_executable(Warpfold::check IMPORTED)
    set_property(TARGET Warpfold::check PROPERTY IMPORTED_LOCATION "${prefix}/bin/warpfold-check")
  endif()
endfunction()

# On failure, sets `reason` in the caller.
function(_warpfold_import_openmp program clang)
  if(TARGET Warpfold::openmp)
    return()
  endif()
  set(ask "${program}" flags "${clang}" --offload openmp --no-plugin)
  if(WARPFOLD_ARCH)
    list(APPEND ask --arch "${WARPFOLD_ARCH}")
  endif()
  if(WARPFOLD_EMULATOR)
    list(APPEND ask --emulator)
  endif()
  execute_process(COMMAND ${ask} --compile-only OUTPUT_VARIABLE compile ERROR_VARIABLE error
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${ask} OUTPUT_VARIABLE link RESULT_VARIABLE status ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    set(reason "'warpfold flags' failed (${status}): ${error}" PARENT_SCOPE)
    return()
  endif()
  add_library(Warpfold::openmp INTERFACE IMPORTED)
  set_property(TARGET Warpfold::openmp PROPERTY INTERFACE_COMPILE_OPTIONS
               "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${compile}>")
  set_property(TARGET Warpfold::openmp PROPERTY INTERFACE_LINK_OPTIONS "SHELL:${link}")
endfunction()

_warpfold_import()
