//! Reading and saving glTF, through the public API.

mod adding;
mod cooking;
mod corpus;
mod editor;
mod fixture;
mod instances;
mod malformed;
mod moves;
mod opening;
mod outputs;
mod properties;
mod reading;
mod sculpting;
mod text_edits;
