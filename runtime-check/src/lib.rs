//! Runs GPU programs and kernels, on hardware or on the emulator, and says whether they are right.
//!
//! A check passes through three stages. A [`plan::Plan`] says what to build. Building it gives a [`check::Check`],
//! which needs no compiler and can be stored in a pack. Running that gives a [`report::Outcome`].
#![deny(unsafe_code)]

pub mod app;
pub mod bisect;
pub mod build;
pub mod check;
pub mod device;
pub mod input;
pub mod kernel;
pub mod pack;
pub mod plan;
pub mod process;
pub mod program;
pub mod report;
pub mod runner;
pub mod schedule;
mod switches;
#[allow(unsafe_code)]
mod sys;
mod text;
