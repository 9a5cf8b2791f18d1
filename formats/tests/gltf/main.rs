//! Reading and saving glTF, through the public API.

mod corpus;
mod editor;
mod fixture;
mod instances;
mod malformed;
mod moves;
mod outputs;
mod properties;
mod reading;
mod text_edits;
