//! The product as its users meet it: files in, reports and files out.

mod command;
mod contact;
mod corpus;
mod editing;
mod files;
mod fixture;
mod godot;
mod interruptions;
mod live;
mod merging;
mod pictures;
mod properties;
mod recognition;
mod repairs;
mod settings;
mod sub_levels;
mod unreal;
