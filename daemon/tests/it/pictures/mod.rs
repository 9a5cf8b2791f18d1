//! `levelwright render`. The tests assert where things are in a picture, not golden images.

mod command;
mod fox;
mod looks;
mod shot;
