//! The world methods as an OpenRPC document, derived from their types.

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{METHODS, Method, PROGRESS_TOKEN, WORLD};
use crate::rpc::{
    failure::Code,
    transport::message::Id,
    worlds::{DiskChange, FindingsChanged, Listing, WorldId},
};

pub fn document() -> Value {
    // A type may require less when it is read than it holds when written, so each way has its own.
    let mut inputs = generator(SchemaSettings::for_deserialize, "schemas");
    let mut outputs = generator(SchemaSettings::for_serialize, "x-answers");
    let methods: Vec<Value> =
        METHODS.iter().map(|method| describe(method, &mut inputs, &mut outputs)).collect();
    let notifications = [
        notification::<FindingsChanged>(FindingsChanged::METHOD, &mut outputs),
        notification::<Listing>(Listing::METHOD, &mut outputs),
        notification::<DiskChange>(DiskChange::METHOD, &mut outputs),
    ];
    let errors = Code::ALL.iter().map(|code| {
        (format!("{code:?}"), json!({"code": *code as i64, "message": code.meaning()}))
    });
    json!({
        "openrpc": "1.3.2",
        "info": {
            "title": "Levelwright",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "The world methods, which follow LSP's initialize on the same connection.",
        },
        "methods": methods,
        "x-notifications": notifications,
        "components": {
            "errors": errors.collect::<Map<_, _>>(),
            "schemas": inputs.take_definitions(true),
            "x-answers": outputs.take_definitions(true),
        },
    })
}

/// OpenRPC's schemas are of draft 7.
fn generator(contract: fn(SchemaSettings) -> SchemaSettings, component: &str) -> SchemaGenerator {
    let mut settings = contract(SchemaSettings::draft07());
    settings.definitions_path = format!("/components/{component}").into();
    settings.into_generator()
}

fn describe(method: &Method, inputs: &mut SchemaGenerator, outputs: &mut SchemaGenerator) -> Value {
    let world = json!({"name": WORLD, "required": true, "schema": WorldId::json_schema(inputs)});
    let token = json!({"name": PROGRESS_TOKEN, "schema": Id::json_schema(inputs)});
    let own = fields(finished(method.params, inputs));
    let params: Vec<Value> =
        method.takes_world.then_some(world).into_iter().chain(own).chain([token]).collect();
    json!({
        "name": method.name,
        "summary": method.summary,
        "paramStructure": "by-name",
        "params": params,
        "result": {"name": "result", "schema": finished(method.result, outputs)},
    })
}

fn notification<T: JsonSchema>(name: &str, outputs: &mut SchemaGenerator) -> Value {
    let schema = finished(T::json_schema, outputs);
    json!({"name": name, "summary": schema["description"], "paramStructure": "by-name", "params": fields(schema.clone())})
}

fn finished(make: fn(&mut SchemaGenerator) -> Schema, generator: &mut SchemaGenerator) -> Value {
    let mut schema = make(generator);
    generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
    schema.into()
}

/// An object's properties as parameters. OpenRPC wants the required ones first.
fn fields(object: Value) -> Vec<Value> {
    let required = object["required"].as_array().map_or(&[][..], Vec::as_slice);
    let field = |(name, schema): (&String, &Value)| json!({"name": name, "required": required.contains(&json!(name)), "schema": schema});
    let mut fields: Vec<Value> =
        object["properties"].as_object().into_iter().flatten().map(field).collect();
    fields.sort_by_key(|field| field["required"] != true);
    fields
}
