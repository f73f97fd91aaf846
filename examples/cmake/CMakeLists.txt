cmake_minimum_required(VERSION 3.21)
project(shaders LANGUAGES NONE)

include(AddShaders.cmake)
add_shaders(modules SOURCES shaders/fullscreen.vert shaders/gray.frag FLAGS -O --strip-debug)
