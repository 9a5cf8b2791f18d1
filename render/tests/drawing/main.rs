//! The renderer as an engine calls it. Tests that draw assert where things are, not golden images.

mod deforming;
mod fixture;
mod outlines;
mod parts;
mod passes;
mod visibility;
